# One ended try at a primitive skill. Everything the agent learns, it learns from these.

string id                # Unique across runs and robots.
string skill
string decomposition     # The key under which experience is kept.
string[] arguments
Percept[] objects        # The step's objects, as perceived at its start.
string[] feature_names
float64[] features
float64 prior_success
float64 prior_duration
float64 prior_weight
string origin            # real, simulated or no-physics
string verdict           # succeeded, failed, cancelled, preempted, halted, rejected or lost
string reason
float64 start            # Seconds, on the agent's clock.
float64 end
