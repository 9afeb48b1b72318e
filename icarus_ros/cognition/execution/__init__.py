"""Execute: carries trees out on a robot that can fail. The paper has none of this.

In each cycle `executor.py` supervises the steps in flight, has the task decide, and does what it decided.

- A step STARTS if `Executor.decide` finds no standstill, `next_step.py` comes to a tree that
  `selecting.py` has picked, and nothing in `starting.py` holds it back. Where no steps overlap, the
  robot must be free too. `turns.py` first picks the activity that the decision is about.
- A step is CANCELLED for the reasons in `cancelling.py`. `verdicts.py` says how it is then judged.
- A verdict CHANGES memory, the tree and the retries as `consequences.py` says.
- A task ENDS by itself as `task_outcome.py` decides. `Executor.end_task` is also called for a new task,
  the user's cancel, the timeout, shutdown, a reload that the task does not fit, and another's cancel of
  its action.
- A task is SUSPENDED as `suspending.py` decides, if `task_queue.py` has a more urgent one.

The words:

- tree: a skill with all its subskills. A step is one of its primitive skills: an action, or a wait.
- value: a tree's expected reward for its time. A rival is another tree than the one under way.
- attempt: one try at a step. It ends with a verdict.
- activity: a tree under way. The next decision is about the leading one.
- resource: what a step has to itself while it is in flight. By default an action has the whole robot.
- task: a goal to reach, a skill to carry out (an intention), or only rewards to earn. A maintained task
  goes on after each success.
- held up: a step waits for its guard, or for the end of its server's outage. Other work may go first.
- hope: a change that is predicted, but that no verdict checks. `circles.py` notices if it never comes.
- chooser: picks among trees, by their values or by what it has learned.
- remembered effects: those that no percept shows, and that are kept in memory. If the outcome of a step
  with such effects stays unknown, the step is unsure.
- unseen: an object is not detected. It is hidden if that is explained, and else missing. Later it is gone.
"""
