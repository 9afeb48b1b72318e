# Everything perceived at header.stamp. An object that is left out is gone.

std_msgs/Header header
Percept[] percepts
