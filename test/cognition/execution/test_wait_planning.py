"""While a tree waits, a plan may do what that tree leaves undone."""

from support.scripted import play

DOMAIN = """
(baked () :percepts ((oven ?oven done 1)) :reward 50)
(wet () :remembered true) (washed () :remembered true) (served () :remembered true) (lit () :remembered true)
(light () :action ((*light)) :adds ((lit)) :duration 1)
(await () :conds ((lit)) :action ((*wait)) :adds ((baked)) :duration 20)
(bake () :skills ((light) (await)))
(soak () :action ((*soak)) :adds ((wet)))
(wash () :conds ((wet)) :action ((*wash)) :adds ((washed)))
(serve () :conds ((baked) (washed)) :action ((*serve)) :adds ((served)))
(:plan-with soak wash serve)
"""
WORLD = """
scene: (oven o done 0)
events: [{at: 20, sets: {o.done: 1}}]
"""


def test_the_steps_that_need_not_wait_are_planned_and_taken_meanwhile(tmp_path):
    expect = "expect: {steps: [(light), (soak), (wash), (await), (serve)], within: 26}"
    play(tmp_path, f"{WORLD}goal: [(served)]\n{expect}", DOMAIN)


def test_nothing_is_planned_for_a_goal_that_the_waiting_tree_will_reach(tmp_path):
    domain = (
        DOMAIN
        + "(buy () :action ((*buy)) :adds ((baked)) :conds ((wet)) :duration 99) (:plan-with buy)"
    )
    play(tmp_path, f"{WORLD}goal: [(baked)]\nexpect: {{steps: [(light), (await)]}}", domain)


def test_a_step_that_would_spoil_the_waiting_tree_is_kept_for_later(tmp_path):
    domain = DOMAIN.replace("(light) (await))", "(light) (await) (dust))").replace(":reward 50", "")
    domain += "(dusted () :remembered true :reward 50) (dust () :conds ((not (wet))) :action ((*dust)) :adds ((dusted)))"
    expect = "expect: {steps: [(light), (await), (dust), (soak), (wash), (serve)]}"
    play(tmp_path, f"{WORLD}goal: [(served)]\n{expect}", domain)
