# An upright box that a move must keep clear of. In metres and radians.

string name
float64 x          # Of its centre.
float64 y
float64 z
float64 yaw
float64 width      # Along its yaw.
float64 depth
float64 height
