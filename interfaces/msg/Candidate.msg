# An instantiated skill tree and its value.

string skill
string[] steps
float64 change           # C: the change in reward once it is done.
float64 during           # B: the reward gathered along the way.
float64 cycles           # d: its expected duration.
float64 value            # A: the average gain per cycle. The highest wins.
