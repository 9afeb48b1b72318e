from rosbags.highlevel import AnyReader

from icarus_ros.messages.conversion import ATTEMPT, CYCLE
from icarus_ros.ros.interfaces import HISTORY, STREAM, find_type
from support.bags import stored, write_bag
from support.command import icarus


def test_a_run_over_ros_replays_exactly_from_its_own_bag_and_from_a_late_outside_one(
    graph, tmp_path
):
    live = tmp_path / "live.sqlite"
    bag = tmp_path / "bag"
    heard = []
    graph.start("simulator", world="heavy", speed=3)
    agent = graph.start(
        "agent", world="heavy", use_sim_time=True, exit_when_done=True, experience=live, record=bag
    )
    graph.until(lambda: " after " in graph.log(agent))
    for topic, kind, qos in (("agent/cycle", CYCLE, STREAM), ("agent/attempts", ATTEMPT, HISTORY)):
        graph.node.create_subscription(
            find_type(kind),
            topic,
            lambda data, key=(f"/{topic}", kind): heard.append((*key, data)),
            qos,
            raw=True,
        )
    assert graph.exit_code(agent) == 0
    graph.spin(0.3)

    with AnyReader([bag]) as reader:
        assert {topic.removeprefix(graph.namespace) for topic in reader.topics} == {
            "/percepts",
            "/agent/cycle",
            "/agent/attempts",
        }
    for source in (bag, write_bag(tmp_path / "outside", heard)):
        output = icarus("replay", source).stdout
        assert "no decision differs" in output
        assert ("passed over" in output) <= (source != bag)
        icarus("learn", source, "--experience", offline := tmp_path / f"{source.name}.sqlite")
        assert stored(offline) == stored(live)


def test_a_killed_node_leaves_a_bag_that_replays(graph, tmp_path):
    graph.start("simulator", world="tower", speed=2)
    agent = graph.start("agent", world="tower", use_sim_time=True, record=tmp_path / "bag")
    graph.until(lambda: "starting (pickup a)" in graph.log(agent))
    agent.kill()
    assert "no decision differs" in icarus("replay", tmp_path / "bag").stdout


def test_a_node_refuses_to_record_over_a_bag(graph, tmp_path):
    bag = write_bag(tmp_path / "bag", [])
    agent = graph.start("agent", record=bag)
    assert graph.exit_code(agent) == 2
    assert "already exists" in graph.log(agent)
