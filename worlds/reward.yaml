# No goal, only a reward: any three blocks in a stack pay 10, so four in one tower pay 20.
# No skill says that it makes a three-tower. The agent foresees it from the concept's definition.
towers: [[a], [b], [c], [d]]
rewards: {three-tower: 10}
