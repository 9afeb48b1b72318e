# Binds (*grip POSITION) to a Robotiq 2F-85 under ros2_control. Try the intention (squeeze hand).
domain: gripper.icarus
frame: base_link

perception:
  - preset: gripper
    joints: [robotiq_85_left_knuckle_joint]
    closed_at: 0.7929            # Radians; 0 is open.
    scale: 0.107                 # Metres of gap per radian, roughly: 0.085 in all.
    holding: [0.005, 0.078]

actions:
  "*grip":
    server: robotiq_gripper_controller/gripper_cmd
    type: control_msgs/action/ParallelGripperCommand
    goal:
      command:
        name: [robotiq_85_left_knuckle_joint]
        position: [$1]
        effort: [20]
    # A good grasp stalls, which the controller reports by aborting unless it has allow_stalling.
    succeeded: (or (= ?stalled 1) (= ?reached_goal 1))
