import random
import re

import pytest

from icarus_ros.language.domain import load_domain, parse_domain
from icarus_ros.language.editing import replace_definitions
from icarus_ros.shipped import find_domain

CONCEPTS = "(a (?x) :remembered true) (b (?x) :remembered true)\n"


def edited(text, method, *arguments):
    domain = parse_domain(CONCEPTS + text)
    places = [domain.decompositions[0].place]
    changed = replace_definitions(domain, places, lambda _, d: getattr(d, method)(*arguments))
    return changed.removeprefix(CONCEPTS)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("(s (?x) :action ((*s)))", ("add", ":adds", "(a ?x)"), "(s (?x) :action ((*s)) :adds ((a ?x)))"),
        ("(s (?x) :action ((*s)) :ADDS ())", ("add", ":adds", "(a ?x)"), "(s (?x) :action ((*s)) :ADDS ((a ?x)))"),
        ("(s (?x)\n\t:action   ((*s)))  ; why\n", ("add", ":adds", "(a ?x)"), "(s (?x)\n\t:action   ((*s))   ; why\n\t:adds     ((a ?x)))\n"),
        ("  (s (?x) :action ((*s))\n          :id me)", ("add", ":conds", "(a ?x)"), "  (s (?x) :conds  ((a ?x))\n          :action ((*s))\n          :id me)"),
        ("(s (?x) :action ((*s)) :adds ((A  ?X) (b ?x)))", ("remove", ":adds", "(a ?x)"), "(s (?x) :action ((*s)) :adds ((b ?x)))"),
        ("(s (?x)\n :adds ((a ?x))\n :action ((*s)))", ("remove", ":adds", "(a ?x)"), "(s (?x)\n :action ((*s)))"),
        ("(s (?x) :action ((*s)) :adds ((b ?x) ; why\n (a ?x)))", ("remove", ":adds", "(a ?x)"), "(s (?x) :action ((*s)) :adds ((b ?x) ; why\n ))"),
        ("(s (?x) :action ((*s)) :adds (#| (a) |# (a ?x)))", ("remove", ":adds", "(a ?x)"), "(s (?x) :action ((*s)) :adds (#| (a) |# ))"),
    ],
)  # fmt: skip
def test_an_edit_follows_the_authors_layout(before, edit, after):
    assert edited(before, *edit) == after


@pytest.mark.parametrize("seed", range(20))
def test_edits_mean_what_they_say_and_keep_every_comment_however_a_file_is_laid_out(seed):
    rng = random.Random(seed)
    newline = ["\n", "\r\n", "\r"][seed % 3]
    plain = re.sub(";.*", "", load_domain(find_domain("blocks")).text)
    gaps = [" ", " ", "\t", newline, f" ; é :adds ){newline}", " #| ( |# "]
    text = re.sub(r"\s+", lambda _: rng.choice(gaps), plain)
    domain = parse_domain(text.upper() if seed % 2 else text)
    skill = rng.choice([each for each in domain.decompositions if each.action])

    def edit(_, definition):
        for literal in skill.deletes:
            definition.remove(":deletes", str(literal))
        definition.add(":tests", "(< 1 2)")
        definition.add(":adds", "(clear ?block)")
        definition.put(":id", "kept")

    changed = replace_definitions(domain, [skill.place], edit)
    (after,) = parse_domain(changed).skills[skill.name].decompositions
    assert (after.deletes, after.key, len(after.body.tests)) == ((), f"{skill.name}/kept", 1)
    assert list(map(str, after.adds)) == [*map(str, skill.adds), "(clear ?block)"]
    comments = re.compile(r";[^\r\n]*|#\|.*?\|#")
    assert comments.findall(changed) == comments.findall(domain.text)
    assert set(re.findall(r"\r\n?|\n", changed)) == {newline}
