rosbag2_bagfile_information:
  compression_format: ''
  compression_mode: ''
  custom_data: null
  duration:
    nanoseconds: 3700032256
  files:
  - duration:
      nanoseconds: 3700032256
    message_count: 69
    path: node-bag.mcap
    starting_time:
      nanoseconds_since_epoch: 1798769012511794688
  message_count: 69
  relative_file_paths:
  - node-bag.mcap
  ros_distro: jazzy
  starting_time:
    nanoseconds_since_epoch: 1798769012511794688
  storage_identifier: mcap
  topics_with_message_count:
  - message_count: 39
    topic_metadata:
      name: /agent/cycle
      offered_qos_profiles: ''
      serialization_format: cdr
      type: icarus_ros/msg/Cycle
      type_description_hash: RIHS01_9f0f09aa49531b6b2b90a1ab580e31a63c59286e6eb53732a85cca9ba8632e6d
  - message_count: 25
    topic_metadata:
      name: /percepts
      offered_qos_profiles: ''
      serialization_format: cdr
      type: icarus_ros/msg/Percepts
      type_description_hash: RIHS01_13c85bfc442c028acb83695a6aad381b1089a5f82d6fc9cb3cfa587963fd9c06
  - message_count: 5
    topic_metadata:
      name: /agent/attempts
      offered_qos_profiles: ''
      serialization_format: cdr
      type: icarus_ros/msg/Attempt
      type_description_hash: RIHS01_43ad4c4ff8f5a3a65b09658da61141f00799795fb7443e7c5e7241d0bac4482f
  version: 8
