import random
import re

import pytest

from icarus_ros.cognition.scene import Scene
from icarus_ros.cognition.value.compiled_domain import CompiledDomain
from icarus_ros.errors import InputError, Place
from icarus_ros.language.domain import load_domain, parse_domain
from icarus_ros.language.percepts import parse_percepts
from icarus_ros.shipped import find_domain
from support import DATA

ON = "(on (?a ?b) :percepts ((block ?a) (block ?b)))\n"


def problems(text):
    with pytest.raises(InputError) as caught:
        parse_domain(text, "d")
    return [str(problem) for problem in caught.value.problems]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(a (?x)\n :percepts ((b ?x))", "d:1:1: this '(' is never closed"),
        ("(a ()))", "d:1:7: this ')' closes nothing"),
        ("#| open", "d:1:1: this '#|' comment is never closed"),
        ("; only a comment", "d: the domain defines no concept and no skill"),
        ("(a () :percept ())", "d:1:7: unknown keyword ':percept'; did you mean ':percepts'?"),
        ("(a (?x) :percepts (b ?x))", "d:1:19: expected a list of lists"),
        ("(a () :reward 0,5)", "d:1:15: unexpected ','"),
        ("(a () :reward 1e999)", "d:1:15: the number 1e999 is too large"),
        ("(a () :conds ())", "d:1:7: :conds does not belong in a concept"),
        (
            ON + "(c (?x) :positives ((onn ?x ?y)))",
            "d:2:21: unknown concept 'onn'; did you mean 'on'?",
        ),
        (ON + "(c (?x) :positives ((on ?x)))", "d:2:21: 'on' takes 2 arguments, not 1"),
        (ON + "(c (?x) :negatives ((on ?x ?y)))", "d:2:5: ?x is not bound"),
        (ON + "(on (?a) :percepts ((b ?a)))", "d:2:1: 'on' has 1 parameters here but 2 on line 1"),
        ("(a (?x) :percepts ((b ?x h ?high)) :tests ((> ?hihg 1)))", "did you mean '?high'?"),
        (
            "(a (?x) :percepts ((b ?x)) :tests ((> ?x 1)))",
            "?x is used both as an object and as a number",
        ),
        ("(a (?x) :percepts ((b ?x) (b ?x h 1)))", "?x has two patterns"),
        ("(a () :tests ((+ 1 2)))", "expected a test"),
        ("(a () :tests ((< (abss 1) 2)))", "unknown operator 'abss'; did you mean 'abs'?"),
        ("(a () :negatives ((b))) (b () :positives ((a)))", "d:1:19: recursion through negation"),
        ("(s () :action ((*go)) :success 1.5)", "expected a probability above 0 and at most 1"),
        ("(s () :action ((*go)) :duration 0)", "expected seconds above 0"),
        ("(s () :action ((go)))", "expected an action, whose name starts with a star"),
        ("(s () :action ((*go) (*stop)))", "expected exactly one action"),
        ("(s () :action ((*go ?where)))", "?where is not bound"),
        (
            "(walk () :action ((*go))) (s () :skills ((wlak)))",
            "unknown skill 'wlak'; did you mean 'walk'?",
        ),
        ("(s () :action ((*go))) (s () :action ((*go)) :duration 2)", "give each its own :id"),
        (
            f"(a () :percepts ((b ?b {' '.join(f'a{i} ?v{i}' for i in range(200))})))",
            "100 variables",
        ),
        ("(:interchangable spot)", "did you mean ':interchangeable'?"),
        ("(" * 50, "parentheses nest deeper than the limit of 40"),
    ],
)
def test_a_mistake_is_reported_once_with_its_place_and_cause(text, message):
    (problem,) = problems(text)
    assert message in problem


def test_all_problems_are_found_in_one_pass():
    text = ON + "(a () :reward x)\n(b () :positives ((a) (no)))\n(s () :skills ((t)))"
    assert [problem.split(":")[1] for problem in problems(text)] == ["2", "3", "4"]


def test_comments_nest_and_may_hold_parentheses():
    domain = parse_domain("#| ( #| ; ) |# |# (a () ; ) #|\n :reward 1e-3)")
    assert domain.concepts["a"].clauses[0].reward == 0.001


def keys(domain):
    return sorted(
        decomposition.key for decomposition in domain.decompositions if decomposition.action
    )


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.replace(" ", "\t").upper().encode(),
        lambda text: text.replace(" ", "\u00a0").encode(),
    ],
)
def test_a_domain_reads_the_same_however_it_was_saved(tmp_path, save):
    (tmp_path / "d").write_bytes(save((DATA / "paper.icarus").read_text()))
    assert keys(load_domain(tmp_path / "d")) == keys(load_domain(DATA / "paper.icarus"))


@pytest.mark.parametrize(
    ("data", "message"),
    [(b"(a ())\n; caf\xe9", r"d:2:6: this is not UTF-8"), (b" " * 1_000_001, "over the limit")],
    ids=["latin-1", "huge"],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, data, message):
    (tmp_path / "d").write_bytes(data)
    with pytest.raises(InputError, match=message):
        load_domain(tmp_path / "d")


def test_a_key_survives_reordering_renaming_new_priors_and_new_skills():
    old = (
        ON
        + "(lift (?x) :percepts ((block ?x z ?z)) :conds ((on ?x ?y) (on ?y ?w)) :action ((*up ?z)))"
    )
    new = """(lift (?b) :action ((*drop)))
             (LIFT (?b) :success 0.5 :action ((*up ?height)) :conds ((on ?c ?d) (on ?b ?c))
                        :percepts ((block ?b mass ?m z ?height)))"""
    assert set(keys(parse_domain(old))) < set(keys(parse_domain(new + ON)))
    assert keys(parse_domain(old)) != keys(parse_domain(old.replace("(on ?y ?w)", "(on ?w ?y)")))


def test_the_shipped_domains_keys_never_change():
    # Users' experience files are stored under them.
    assert keys(load_domain(find_domain("blocks"))) == [
        "pickup/e9b4b296",
        "putdown/4e4c1e72",
        "stack/4a77d23d",
        "unstack/c145dfe8",
    ]


def test_any_text_gives_a_domain_that_compiles_or_an_input_error():
    rng = random.Random(0)
    sources = [(DATA / name).read_text() for name in ("paper.icarus", "courier.icarus")]
    odd = [
        "(",
        ")",
        "()",
        "#|",
        "|#",
        "?",
        ":",
        "*",
        "not",
        "goal",
        "1e400",
        "-0",
        "\x00",
        "İ",
        "nan",
    ]
    accepted = 0
    for _ in range(1500):
        words = re.findall(r"[()\n]|[^\s()]+", rng.choice(sources))
        for _ in range(rng.choice([1, 1, 2, 6])):
            at = rng.randrange(len(words))
            if words[at] not in "()" or rng.random() < 0.1:
                words[at] = rng.choice([rng.choice(words), rng.choice(odd), f"({words[at]})", ""])
        try:
            compiled = CompiledDomain(parse_domain(" ".join(words)))
        except InputError:
            continue
        accepted += bool(list(compiled.skills.queries()))
    assert 100 < accepted < 1400


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(block a x)", "s:1:10: the attribute 'x' has no value"),
        ("(block a)\n(ball A)", "s:2:1: there is already an object 'a' on line 1"),
        ("(block a 1 2)", "s:1:10: expected an attribute's name"),
        ("block a", "s:1:1: expected a percept"),
    ],
)
def test_a_bad_scene_names_the_place_and_cause(text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        parse_percepts(text, Place("s"))


def test_a_definition_at_the_limits_compiles_and_matches():
    chain = " ".join(f"(next ?v{i} ?v{i + 1})" for i in range(64))
    deep = "(> " + "(+ 1 " * 35 + "?x" + ")" * 35 + " 0)"
    text = f"(next (?a ?b) :percepts ((node ?a to ?b x ?x)) :tests ({deep})) (far (?v0) :positives ({chain}))"
    beliefs = CompiledDomain(parse_domain(text)).inference.infer(
        Scene.of(parse_percepts("(node n to n x 0)"))
    )
    assert beliefs.texts() == ["(far n)", "(next n n)"]
