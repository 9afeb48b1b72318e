# Parameters for sim.launch.xml. docs/ros.md lists them all.
/**/agent:
  ros__parameters:
    use_sim_time: true
