# Any three blocks are to go on the pallet. Heavy ones slip, and far ones take longer to fetch.
# Masses and places are new in each episode. Try: icarus run heavy --episodes 10 --quiet
domain: haul
towers: [[pallet], [a], [b], [c], [d], [e], [f], [g], [h], [i], [j]]
goal: (three-loaded)
every_block: {mass: [0.1, 2.8], friction: 0.5, colour: blue}
blocks:
  pallet: {mass: 2, friction: 1, colour: white, at: [0.28, 0.47]}
timeout: 120
