# Blue parts go through the station to a tray with three places, so one of the four stays raw.
# While the station runs, the arm puts red scrap in the bin. Try: icarus run tending
domain: tending
towers: [[p1], [p2], [p3], [p4], [s1], [s2], [s3], [s4]]
every_block: {colour: blue}
blocks: {s1: {colour: red}, s2: {colour: red}, s3: {colour: red}, s4: {colour: red}}
station: {at: [0.53, 0], seconds: 15}
trays:
  tray: [[0.35, 0.42], [0.47, 0.42], [0.59, 0.42]]
  bin: [[0.35, -0.45], [0.47, -0.45], [0.35, -0.33], [0.47, -0.33]]
skills: [tend, discard]
