"""Pick and place on any arm that has a URDF, a trajectory controller and a two-fingered gripper."""
