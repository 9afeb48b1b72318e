# An upright box that a move must keep clear of. In metres.

string name
geometry_msgs/Pose pose       # Of its centre.
geometry_msgs/Vector3 size
