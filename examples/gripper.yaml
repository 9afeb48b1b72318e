# Binds (*grip POSITION) to a ros2_control gripper. Try the intention (squeeze hand).
domain: gripper.icarus
frame: base_link

perception:
  - preset: gripper
    joints: [finger_joint]
    scale: 2
    holding: [0.01, 0.07]

actions:
  "*grip":
    server: gripper_controller/gripper_cmd
    type: control_msgs/action/ParallelGripperCommand
    goal:
      command:
        name: [finger_joint]
        position: [$1]
        effort: [20]
    # A good grasp stalls, which this controller reports by aborting.
    succeeded: (or (= ?stalled 1) (= ?reached_goal 1))
