# The Sussman anomaly: reaching either goal literal first, by the shortest way, undoes the other.
towers: [[a, c], [b]]          # bottom to top
goal: ["(on a b)", "(on b c)"]
domain: blocks.icarus
