"""Memory in the node: whose it is, `~/tell`, and a service's answer."""

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.time import Time

from icarus_ros.replay.baseline import CARRIES_BASELINE
from icarus_ros.replay.unlisted import RecordedBeliefs
from icarus_ros.ros.interfaces import find_type
from support.painter import DOMAIN, Disk
from support.stage import Stage

CONFIG = "actions: {paint: {service: paint, type: std_srvs/srv/Trigger}}\nfacts: ['(bare north)']"


def tell(graph, *facts):
    return graph.call("icarus_ros/srv/Tell", "agent/tell", facts=facts)


def test_a_tell_is_refused_while_the_disk_is_full(graph, monkeypatch):
    disk = Disk(monkeypatch)
    stage = Stage(graph, DOMAIN, CONFIG, serve=False)
    disk.full = True
    answer = tell(graph, "(painted east)")
    assert (answer.success, "No space left" in answer.message) == (False, True)
    disk.full = False
    assert tell(graph, "(painted west)").success
    graph.until(lambda: stage.cycles and "(painted west)" in stage.cycles[-1].beliefs)
    assert "(painted east)" not in stage.cycles[-1].beliefs


def test_a_pause_keeps_a_services_answer(graph):
    stage = Stage(graph, DOMAIN, CONFIG, serve=False, cancel_timeout=0.1)
    calls = []

    async def paint(request, response):
        calls.append(stage.later())
        await calls[-1]
        response.success = True
        return response

    kind = find_type("std_srvs/srv/Trigger")
    group = ReentrantCallbackGroup()
    graph.add_node("painter").create_service(kind, "paint", paint, callback_group=group)
    task = graph.send_task(goal=["(painted north)"])
    graph.until(lambda: calls)
    graph.trigger("agent/pause")
    graph.spin(0.4)
    calls[0].set_result(None)
    assert stage.verdicts(1) == ["succeeded"]
    graph.trigger("agent/resume")
    assert (graph.result(task).result, len(calls)) == ("succeeded", 1)


def test_neither_another_config_nor_a_simulation_touches_a_jobs_memory(graph, tmp_path):
    Stage(graph, DOMAIN, CONFIG, serve=False, start=False)
    config = tmp_path / "r.yaml"
    other = tmp_path / "other.yaml"
    other.write_text(config.read_text())

    def recalled(told=(), **parameters):
        node = graph.add_agent(experience=tmp_path / "e.sqlite", rate=50, **parameters)
        agent = node.executive.agent
        if node.get_parameter("use_sim_time").value:
            node.get_clock().set_ros_time_override(Time(seconds=5))
        graph.until(lambda: agent.memory.facts)
        facts = sorted(row[0] for _, row in agent.memory.facts)
        assert not told or tell(graph, *told).success
        graph.remove_node(node)
        return facts

    assert recalled(["(painted west)"], config=config) == ["north"]
    assert recalled(config=other) == ["north"]
    assert recalled(config=config, use_sim_time=True) == ["north"]
    config.write_text(config.read_text().replace("(bare north)", "(bare north) (bare south)"))
    assert recalled(config=config) == ["north", "south", "west"]


def test_a_late_subscriber_is_sent_a_large_memory_at_once(graph):
    walls = " ".join(f"(bare w{number})" for number in range(1100))
    stage = Stage(graph, DOMAIN, CONFIG.replace("(bare north)", walls), serve=False)
    graph.until(lambda: len(stage.cycles) > 5)
    late = graph.cycles()
    graph.until(lambda: len(late) > 3)
    reader = RecordedBeliefs()
    assert [len(reader.follow(cycle)) for cycle in late][-1] == 1100

    graph.node.destroy_subscription(list(graph.node.subscriptions)[-1])
    in_its_place = graph.cycles()
    graph.until(lambda: any(each.checkpoint.startswith(CARRIES_BASELINE) for each in in_its_place))
