# An inspection cell with four services, a door's switch and a display. docs/execution.md has the rules.
domain: inspection.icarus
frame: cell

perception:
  # Publish this several times a second, so that a dead switch is noticed within `stale_after`.
  - {topic: door_open, type: std_msgs/msg/Bool, kind: door, name: guard, attributes: {open: data}}

facts: ["(waiting p1) (waiting p2) (waiting p3)"]

actions:
  "*load":     {service: load, type: std_srvs/srv/Trigger}
  "*inspect":  {service: inspect, type: std_srvs/srv/Trigger, reply: {"(passed $1)": success}}
  "*ship":     {service: ship, type: std_srvs/srv/Trigger}
  "*scrap":    {service: scrap, type: std_srvs/srv/Trigger}
  "*announce": {topic: display, type: std_msgs/msg/String, message: {data: "Scrapping {$1}"}}
