rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 9300000003
  files:
  - duration:
      nanoseconds: 9300000003
    message_count: 505
    path: bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1798866893785350400
  message_count: 505
  relative_file_paths:
  - bag.mcap
  ros_distro: jazzy
  starting_time:
    nanoseconds_since_epoch: 1798866893785350400
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 187
    topic_metadata:
      name: /tf
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: tf2_msgs/msg/TFMessage
      type_description_hash: RIHS01_e369d0f05a23ae52508854b66f6aa0437f3449d652e8cbf22d5abe85d020f087
  - message_count: 186
    topic_metadata:
      name: /joint_states
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: sensor_msgs/msg/JointState
      type_description_hash: RIHS01_a13ee3a330e346c9d87b5aa18d24e11690752bd33a0350f11c5882bc9179260e
  - message_count: 93
    topic_metadata:
      name: /agent/cycle
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: icarus_ros/msg/Cycle
      type_description_hash: RIHS01_9f0f09aa49531b6b2b90a1ab580e31a63c59286e6eb53732a85cca9ba8632e6d
  - message_count: 37
    topic_metadata:
      name: /detections
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: vision_msgs/msg/Detection3DArray
      type_description_hash: RIHS01_793f5eab9595ac1c0da07873cc859db42eae51f0ee76056db8562515d830e018
  - message_count: 2
    topic_metadata:
      name: /agent/attempts
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 1000\n  durability: 1\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: icarus_ros/msg/Attempt
      type_description_hash: RIHS01_43ad4c4ff8f5a3a65b09658da61141f00799795fb7443e7c5e7241d0bac4482f
  version: 8
