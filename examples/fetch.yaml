# A mobile robot under Nav2, with a dock, three services and a speaker. docs/recipes.md goes through it.
domain: fetch.icarus
frame: map
parameters: {settle_time: 8}    # Longer than the battery takes to report that it is charging.
workspace: {x: [-3, 21], y: [-3, 3], z: [0, 2]}

perception:
  - {tf_frame: base_link, kind: robot, name: me}
  - topic: battery_state
    type: sensor_msgs/msg/BatteryState
    kind: battery
    name: main
    attributes: {level: percentage, status: power_supply_status}
  - preset: detection3d
    topic: detections
    view: {frame: base_link, range: 2}
    classes:
      mug: {kind: item, name: mug}

tracking: {noise: 0.02, forget_after: 2}

fixed: |
  (room dock    x 0  y 0 reach 3)
  (room office  x 6  y 0 reach 3)
  (room kitchen x 12 y 0 reach 3)
  (room lab     x 18 y 0 reach 3)

facts:
  - (has-charger dock) (usually-in mug kitchen)
  - |
    (:table distance
     (        dock office kitchen lab)
     (dock       -      6      12  18)
     (office     6      -       6  12)
     (kitchen   12      6       -   6)
     (lab       18     12       6   -))

actions:
  "*drive":
    server: navigate_to_pose
    type: nav2_msgs/action/NavigateToPose
    goal:
      pose:
        header: {frame_id: $frame, stamp: $now}
        pose: {position: {x: $1, y: $2}, orientation: {w: 1}}
    target: [$1, $2, 0]
    outage: (= ?error_code 0)    # Nav2 aborts with no error when it is deactivated.
  "*dock":
    server: dock_robot
    type: nav2_msgs/action/DockRobot
    goal: {dock_id: $1}
    outage: (= ?error_code 0)
  "*undock":    {server: undock_robot, type: nav2_msgs/action/UndockRobot, goal: {}}
  "*look":      {service: look_around, type: std_srvs/srv/Trigger}
  "*pick":      {service: basket/load, type: std_srvs/srv/Trigger}
  "*hand-over": {service: basket/unload, type: std_srvs/srv/Trigger}
  "*say":       {topic: say, type: std_msgs/msg/String, message: {data: "Here is your {$1}"}}
