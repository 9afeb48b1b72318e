# The domain's effect model is wrong here: the quick way to clear a block leaves it in an aisle.
# Try: icarus compare aisle --no-physics --learner icarus4 --learner hybrid --learner icarus3
domain: aisle
towers: [[a, b, c, d]]
goal: (clear a)
blocks:
  a: {at: [0.4, -0.35]}
