# Four blocks to one tower. The red one, a, is buried and must end on top.
towers: [[a, b], [c], [d]]     # bottom to top
goal: ["(on a b)", "(on b c)", "(on c d)"]
