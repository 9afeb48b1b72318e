towers: [[a], [b], [c]]
goal: ["(on a b)"]
camera: {position: overhead, rate: 4}
disturbances: [{look_away: 2, after: 3}]
