towers: [[a], [b]]
goal: ["(on a b)"]
camera: {position: overhead, rate: 4}
