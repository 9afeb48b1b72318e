"""Execute: carries trees out on a robot that can fail. The paper has none of this.

A *tree* is a skill with all its subskills, and a *step* is one of its primitive skills. An *attempt* is
one try at a step, and ends with a *verdict*. A task is a list of *activities*, each a tree under way.

`executor.py` changes the state, once a cycle. What it does is decided by functions that change nothing:

- What comes next: `next_step.py`, which returns one of `decisions.py`.
- When a step starts: `selecting.py` picks a tree, and `starting.py` has all that may hold it back.
- When a step is cancelled: `cancelling.py`. How it is judged: `verdicts.py`.
- When a task ends: `task_outcome.py`, or by a request or its timeout in `executor.py`.
"""
