import pytest

from support.bags import among_chatter, write_bag
from support.command import icarus, icarus_json
from support.learning_skills import POST, roads

TRIP = f"""domain: post.icarus
facts: ["{roads(*"abc")} (at b) (lies x c) (lies y a)"]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "post.icarus").write_text(POST)
    (tmp_path / "trip.yaml").write_text(TRIP + 'goal: ["(lies x a)"]')
    return tmp_path


def learn(folder, *sources, domain="post.icarus", expect=0):
    return icarus(
        "learn-skills", domain, *sources, "-o", "learned.icarus", cwd=folder, expect=expect
    )


def test_skills_from_a_bag_keep_every_rule_among_faults_and_their_runs_replay(folder):
    icarus("run", "trip.yaml", "--record", "planned", cwd=folder)
    assert "planned, plan 1  5 steps  5 steps" in learn(folder, "planned").stdout
    larger = TRIP.replace("post.icarus", "learned.icarus") + 'goal: ["(lies x a) (lies y c)"]'
    (folder / "larger.yaml").write_text(larger)
    icarus("check", "--strict", "learned.icarus", cwd=folder)
    icarus("test", "larger.yaml", "--faults", 8, cwd=folder)
    log = icarus("run", "larger.yaml", "--record", "again", cwd=folder)
    assert "chose (plan)" not in log.stdout + log.stderr
    assert "no decision differs" in icarus("replay", "again", cwd=folder).stdout


def test_the_report_says_what_is_left_to_the_planner(folder):
    (folder / "lost.yaml").write_text(TRIP + 'goal: ["(lies x a) (lies z a)"]')
    sources = [folder / name for name in ("post.icarus", "trip.yaml", "lost.yaml")]
    report = icarus_json("learn-skills", *sources, "-o", folder / "learned.icarus")
    trip, lost = report["problems"]
    assert (report["solved"], trip["plan"], trip["steps"], trip["unmet"]) == (1, 5, 5, [])
    assert (lost["plan"], lost["unmet"]) == (None, ["(lies z a)"])
    assert lost["why_no_plan"].startswith("no plan exists")


def test_nothing_is_written_if_the_skills_solve_nothing(folder):
    (folder / "lost.yaml").write_text(TRIP + 'goal: ["(lies z a)"]')
    assert "did not write" in learn(folder, "lost.yaml", expect=1).stdout
    assert not (folder / "learned.icarus").exists()


def test_the_users_own_skills_earn_the_learned_ones_no_credit(folder):
    own = "(deliver (?l ?to) :skills ((drive b c) (collect ?l c) (drive c b) (leave ?l ?to)))"
    (folder / "post.icarus").write_text(f"{POST}{own} (:plan-with collect)")
    (folder / "trip.yaml").write_text(TRIP + 'goal: ["(lies x b)"]')
    assert "the skills solve 0 of 1" in learn(folder, "trip.yaml", expect=1).stdout


def test_bad_input_is_refused_by_name(folder):
    (folder / "idle.yaml").write_text(TRIP)
    write_bag(folder / "chatter", among_chatter([]))
    assert "idle.yaml: the world has no goal" in learn(folder, "idle.yaml", expect=2).stderr
    assert "chatter: no plan in it" in learn(folder, "trip.yaml", "chatter", expect=2).stderr
    assert "nowhere" in learn(folder, "nowhere", expect=2).stderr
    learn(folder, "trip.yaml")
    assert "already exists" in learn(folder, "trip.yaml", expect=2).stderr
    again = learn(folder, "trip.yaml", domain="learned.icarus", expect=2)
    assert "'pursue-lies' is learned already" in again.stderr
