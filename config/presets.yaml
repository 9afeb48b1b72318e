# Presets for `perception` entries, from each driver's source. An entry's own keys replace these.
# docs/config.md explains the keys.

# Any producer that fills in the box. Ids are used where there are any.
detection3d:
  type: vision_msgs/msg/Detection3DArray
  each: detections
  pose: bbox.center
  size: bbox.size
  class: results[0].hypothesis.class_id
  score: results[0].hypothesis.score
  id: id
  frame: [header.frame_id, /header.frame_id]
  stamp: [header.stamp, /header.stamp]

# Its score is always 0, so none is read.
isaac_dope:
  type: vision_msgs/msg/Detection3DArray
  each: detections
  pose: bbox.center
  size: bbox.size
  class: results[0].hypothesis.class_id
  frame: [/header.frame_id, header.frame_id]
  stamp: [/header.stamp, header.stamp]

# No class either: give the entry a `kind`, and a `name` if it follows one object.
isaac_foundationpose:
  type: vision_msgs/msg/Detection3DArray
  each: detections
  pose: bbox.center
  size: bbox.size
  frame: [/header.frame_id, header.frame_id]
  stamp: [/header.stamp, header.stamp]

# Its box is in pixels, so give a `default_size`. Its classes are numbers. Version 2 reports y
# upwards, in a frame whose y points down; for a version that does not, give `axes: [x, y, z]`.
depthai:
  axes: [x, -y, z]
  type: vision_msgs/msg/Detection3DArray
  each: detections
  pose: results[0].pose.pose.position
  class: results[0].hypothesis.class_id
  score: results[0].hypothesis.score
  frame: /header.frame_id
  stamp: /header.stamp

# Its boxes have x to the right, y up and z backwards, in the sensor's frame, whose x points ahead.
gazebo_boxes:
  axes: [-z, -x, y]
  type: vision_msgs/msg/Detection3DArray
  each: detections
  pose: bbox.center
  size: bbox.size
  class: results[0].hypothesis.class_id
  frame: [header.frame_id, /header.frame_id]
  stamp: [header.stamp, /header.stamp]

# The frame is the box's, not the header's. Sizes near 0 give way to `default_size`.
yolo_ros:
  type: yolo_msgs/msg/DetectionArray
  each: detections
  pose: bbox3d.center
  size: bbox3d.size
  class: class_name
  score: score
  frame: bbox3d.frame_id
  stamp: /header.stamp

# Frames on /tf. Pick those that are objects with `classes` or `where`.
tf:
  topic: /tf
  type: tf2_msgs/msg/TFMessage
  each: transforms
  pose: transform
  class: child_frame_id
  id: child_frame_id
  frame: header.frame_id
  stamp: header.stamp
  silent: true

# A tag is called family:id, unless the driver's config names it. Such a one is known by its parent,
# the camera's optical frame, or else by being listed under `classes`.
apriltag:
  topic: /tf
  type: tf2_msgs/msg/TFMessage
  each: transforms
  where: [{child_frame_id: "*:*"}, {header.frame_id: "*optical*"}]
  pose: transform
  class: child_frame_id
  id: child_frame_id
  frame: header.frame_id
  stamp: header.stamp
  silent: true

# Marker ids are often mere array indices. Where they last, add `id: id` and `name: "{class}-{id}"`.
markers:
  type: visualization_msgs/msg/MarkerArray
  each: markers
  where: {action: 0, type: "[123]"}    # Added, not deleted; cubes, spheres and cylinders.
  pose: pose
  size: scale
  class: ns
  frame: header.frame_id
  stamp: header.stamp

# One entry per body, each with a `name`: vrpn, Vicon.
pose_stamped:
  type: geometry_msgs/msg/PoseStamped
  pose: pose
  frame: /header.frame_id
  stamp: /header.stamp
  silent: true

aruco:
  type: ros2_aruco_interfaces/msg/ArucoMarkers
  each: poses
  pose: /poses[#]
  class: /marker_ids[#]
  id: /marker_ids[#]
  name: marker-{id}
  frame: /header.frame_id
  stamp: /header.stamp
  silent: true

# Give the `joints` whose positions add up to the gap, and the gaps that mean `holding`.
gripper:
  topic: joint_states
  type: sensor_msgs/msg/JointState
  kind: hand
  name: hand
  scale: 1
