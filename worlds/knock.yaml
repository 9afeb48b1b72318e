# A second after b is put on c, something knocks it off again.
towers: [[a], [b], [c]]
goal: ["(on a b)", "(on b c)"]
disturbances:
  - {knock: b, once_on: c, after: 1.0}
