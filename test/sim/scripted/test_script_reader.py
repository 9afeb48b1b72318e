import re

import pytest

from icarus_ros.errors import InputError
from icarus_ros.sim.worlds import load_world_for_nodes
from support.scripted import CELL, FILLING, scripted, write_scripted

MISTAKES = {
    'actions: {"*pik": {}}': "unknown action '*pik'; did you mean '*pick'?",
    'actions: {"*wait": {}}': "*wait has no server",
    'actions: {"*pick": {}, pick: {}}': "*pick is given twice",
    'actions: {"*pick": {second: 1}}': "did you mean 'seconds'?",
    'actions: {"*pick": {seconds: -1}}': "expected a number from 0",
    'actions: {"*pick": {fails: 2}}': "a chance from 0 to 1, or a list of calls such as [2]",
    'actions: {"*pick": {fails: [0]}}': "expected a number from 1",
    'actions: {"*pick": {sets: {$3.have: 1}}}': "there is no $3: the action is given 2",
    'actions: {"*pick": {sets: {$1.hav: 1}}}': "unknown attribute 'hav'; did you mean 'have'?",
    'actions: {"*pick": {sets: {$1: 1}}}': "an object and its attribute",
    'actions: {"*pick": {sets: {$1.have: "(+ ?n 1)"}}}': "a script has no variables such as ?n",
    'actions: {"*pick": [{}, {seconds: 1}]}': "this case can never apply",
    "events: [{at: 1, sets: {gard.open: 1}}]": "unknown object 'gard'; did you mean 'guard'?",
    "events: [{at: 1, sets: {$1.open: 1}}]": "an event has no arguments",
    "events: [{sets: {guard.open: 1}}]": "an event needs either 'at', a time, or 'when', a test",
    "events: [{at: 1}]": "nothing happens",
    "events: [{at: 1, after: 2, agent: pause}]": "this goes with 'when'",
    "events: [{at: 1, for: 2, sets: {guard.open: 1}}]": "this goes with hides, stops",
    "events: [{when: guard.open, agent: pause}]": "expected a test",
    "events: [{at: 1, stops: percept}]": "did you mean 'percepts'?",
    "events: [{at: 1, tells: (shut)}]": "'shut' is not remembered",
    "events: [{at: 1, agent: reload, domain: absent.icarus}]": "there is no domain file",
    'expect: {never: ["(not (filled k2))"]}': "unknown object 'k2'",
    'expect: {never: ["(doing (pik ?kit))"]}': "unknown skill 'pik'",
    'expect: {never: ["(doing (job))"]}': "'job' is a high-level skill",
    'expect: {beliefs: ["(= k1.has 1)"]}': "unknown attribute 'has'",
    "expect: {never: [(filled ?kit)]}": "put text with a ?variable in quotes",
    'expect: {never: ["(= guard.open true)"]}': "nothing is ever 'true'",
    'expect: {never: ["(> ?kit.have 1)"]}': "?kit must also appear in a literal",
    'expect: {never: ["(+ k1.have 1)"]}': "found '(+ k1.have 1)'",
    'expect: {never: ["(doing pick)"]}': "a step in parentheses",
    "events: [{at: 1, adds: (filled k1)}]": "'k1' is a kit, so it cannot be added as a filled",
    "events: [{at: 1, adds: (kit k2 haves 0)}]": "unknown attribute 'haves'; did you mean 'have'?",
    "events: [{at: 90000, agent: pause}]": "this comes after the run's end",
    "expect: {result: success}": "did you mean 'succeeded'?",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_a_mistake_gets_its_line_and_cause(tmp_path, line):
    with pytest.raises(InputError, match=rf"world.yaml:5:\d+: .*{re.escape(MISTAKES[line])}"):
        scripted(tmp_path, FILLING + line, CELL + "(job () :skills ((pick ?kit)))")


def test_a_misspelt_kind_is_refused_and_one_of_the_scripts_own_is_not(tmp_path):
    with pytest.raises(InputError, match="unknown kind 'dor'; did you mean 'door'"):
        scripted(tmp_path, FILLING.replace("(door ", "(dor "))
    assert "s" in scripted(tmp_path, FILLING.replace("(door ", "(shelf s) (door ")).names


def test_the_nodes_take_a_world_of_facts_and_refuse_a_script(tmp_path):
    assert not load_world_for_nodes(write_scripted(tmp_path, "facts: [(stamped k1)]")).has_arm
    with pytest.raises(InputError, match="a scripted world has no nodes"):
        load_world_for_nodes(write_scripted(tmp_path, FILLING))
