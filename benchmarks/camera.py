"""A tower of four through the simulated camera and the robot config alone, over 20 seeds.

The `clutter` world starts with two lookalike blocks on top of those that the goal names.
"""

import json
import subprocess
import sys

command = [sys.executable, "-m", "icarus_ros", "run", "clutter", "--camera", "--episodes", "20"]
output = subprocess.run([*command, "--json"], capture_output=True, text=True).stdout
episodes = [json.loads(line) for line in output.splitlines()]
built = [
    episode for episode in episodes if episode["achieved"] and list("dcba") in episode["towers"]
]
attempts = sum(episode["attempts"] for episode in episodes) / len(episodes)
print(
    f"built in {len(built)} of {len(episodes)} seeds, with {attempts:.1f} attempts each; 10 would do"
)
sys.exit(len(built) < 19)
