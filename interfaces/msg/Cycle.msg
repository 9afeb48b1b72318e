# What the agent believed and decided in one cycle.

std_msgs/Header header
string run               # Unique to this start of the agent.
uint64 number
string task              # The id of the task being pursued, if any.
string[] beliefs         # Of those that rest on memory, at most 1,000: the largest concepts are left out.
float64 reward
string skill             # The top-level skill being carried out.
string[] done            # Its steps so far.
string step              # The step in flight.
Candidate[<=1] running   # What remains of it after that step, if that still applies.
Candidate[] candidates   # The best rivals, best first.
string cut               # Why the first candidate is not proven the best.
string idle              # Why nothing is being done.
float64 compute_seconds  # Wall-clock time taken to decide.
string[] decisions       # Verdicts, starts, cancels and task endings, in words.

# For `icarus replay`, as JSON: all that the cycle was given, and every few seconds the agent's
# whole state before it, with its domain, task, parameters and estimates.
string inputs
string checkpoint
