rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 10300000001
  files:
  - duration:
      nanoseconds: 10300000001
    message_count: 218
    path: learned-bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1798950505743117824
  message_count: 218
  relative_file_paths:
  - learned-bag.mcap
  ros_distro: jazzy
  starting_time:
    nanoseconds_since_epoch: 1798950505743117824
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 104
    topic_metadata:
      name: /percepts
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: icarus_ros/msg/Percepts
      type_description_hash: RIHS01_13c85bfc442c028acb83695a6aad381b1089a5f82d6fc9cb3cfa587963fd9c06
  - message_count: 104
    topic_metadata:
      name: /agent/cycle
      offered_qos_profiles: "- avoid_ros_namespace_conventions: false\n  deadline:\
        \ {nsec: 854775807, sec: 9223372036}\n  depth: 10\n  durability: 2\n  history:\
        \ 1\n  lifespan: {nsec: 854775807, sec: 9223372036}\n  liveliness: 1\n  liveliness_lease_duration:\
        \ {nsec: 854775807, sec: 9223372036}\n  reliability: 1"
      serialization_format: cdr
      type: icarus_ros/msg/Cycle
      type_description_hash: RIHS01_9f0f09aa49531b6b2b90a1ab580e31a63c59286e6eb53732a85cca9ba8632e6d
  - message_count: 10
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
