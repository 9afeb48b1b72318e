import re

import pytest

from icarus_ros.errors import InputError
from icarus_ros.sim.world import load_world

PLAIN = 'towers: [[a, c], [b]]\ngoal: ["(on a b)", "(on b c)"]\n'


def load(tmp_path, text):
    (tmp_path / "w.yaml").write_bytes(text.encode())
    return load_world(tmp_path / "w.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PLAIN.replace("\n", "\r\n\r\n") + "noise: 1e-3",
        "Towers: [[a, c], [b]]\nGOAL: [(ON A B), (on b c)]",
        "towers:\n- [a, c]\n- [b]\ngoal: (on a b) (on b c)\nblocks:\ndisturbances:",
    ],
)
def test_a_world_reads_the_same_however_it_was_typed(tmp_path, text):
    plain = load(tmp_path, PLAIN)
    typed = load(tmp_path, text)
    assert (typed.towers, typed.noise, typed.mission.task) == (
        plain.towers,
        plain.noise,
        plain.mission.task,
    )


def test_a_block_may_be_called_no_or_1(tmp_path):
    world = load(tmp_path, "towers: [[no, 1]]\ngoal: (on no 1)\nblocks: {1: {mass: 0.3}}")
    assert world.towers == (("no", "1"),)
    assert world.blocks["1"].mass == (0.3, 0.3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN + "nosie: 0", "w.yaml:3:1: unknown key 'nosie'; did you mean 'noise'?"),
        (
            PLAIN + "blocks:\n  c: {mass: -1}",
            "w.yaml:4:13: blocks.c.mass: expected a number from 0.005 to 20",
        ),
        (
            PLAIN + "blocks:\n  cc: {mass: 1}",
            "w.yaml:4:3: blocks: unknown block 'cc'; did you mean 'c'?",
        ),
        (PLAIN + "disturbances: [{after: 1}]", "needs one of the keys knock, swap and look_away"),
        (PLAIN + "disturbances: [{swap: a}, {swap: a}]", "'a' can be swapped only once"),
        (PLAIN + "camera: overhed", "did you mean 'overhead'?"),
        (
            PLAIN + "camera: {rate: 0}",
            "w.yaml:3:16: camera.rate: expected a number from 0.1 to 240",
        ),
        (PLAIN + "goal: []", "w.yaml:3:1: the key 'goal' is given twice"),
        (PLAIN + "parameters: {rate: 0}", "parameters.rate: expected a number from 0.01 to 1000"),
        (PLAIN + "domain: blokcs", "w.yaml:3:9: unknown domain 'blokcs'; did you mean 'blocks'?"),
        (PLAIN + "blocks:\n\tc: {}", "YAML allows no tabs"),
        (
            PLAIN.replace("(on b", "(onn b"),
            "w.yaml:2:21: unknown concept 'onn'; did you mean 'on'?",
        ),
        (PLAIN.replace("on b c", "on b z"), "w.yaml:2:7: goal: unknown block 'z'"),
        (PLAIN.replace("on b c", "not (on b cc)"), "unknown block 'cc'"),
        ("towers: [[a], [A]]", "w.yaml:1:16: towers[1][0]: the block 'A' appears twice"),
        ("towers: [a, b]", "expected a list of 1 to 8 blocks"),
        ("towers: [[a b]]", "with commas between names"),
        ("goal: []", "the key 'towers' is missing"),
        ("towers: &x [*x]", "over the limit"),
        ("towers: " + "[" * 5000, "over the limit"),
        ("", "the file is empty"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_world_names_the_line_the_key_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load(tmp_path, text)
