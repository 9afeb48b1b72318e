# A tower of four from under two blocks that the goal does not name. With `--camera`, those two look
# alike, and the agent must keep them apart by tracking.
towers: [[a, x], [b, c], [d, y]]
goal: ["(on a b)", "(on b c)", "(on c d)"]
