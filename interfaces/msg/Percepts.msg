# Everything perceived at header.stamp. An object that is left out is gone, unless it is held or in
# a stack: see docs/config.md.

std_msgs/Header header
Percept[] percepts
