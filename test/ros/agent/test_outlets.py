"""Actions that are bound to services and topics, and memory over `~/tell`."""

from rclpy.callback_groups import ReentrantCallbackGroup

from icarus_ros.ros.interfaces import find_type
from support.stage import QUICK, Stage

DOMAIN = """
(marked (?block) :remembered true)
(seen (?block) :percepts ((block ?block)))
(mark (?block) :conds ((seen ?block)) :action ((*mark 1)) :adds ((marked ?block)) :deadline 1.5)
"""
SERVICE = "actions: {mark: {service: mark, type: std_srvs/srv/SetBool, request: {data: $1}}}"
TOPIC = "actions: {mark: {topic: mark, type: std_msgs/msg/Bool, message: {data: $1}}}"


def serve(stage, answer):
    node = stage.graph.add_node("marker")
    kind = find_type("std_srvs/srv/SetBool")
    node.create_service(kind, "mark", answer, callback_group=ReentrantCallbackGroup())


def tell(graph, *facts):
    return graph.call("icarus_ros/srv/Tell", "agent/tell", facts=facts)


def test_a_services_refusal_is_a_failure_in_its_own_words_and_changes_no_memory(graph):
    stage = Stage(graph, DOMAIN, SERVICE, serve=False)
    asked = []

    def answer(request, response):
        asked.append(request.data)
        response.success = len(asked) > 1
        response.message = "no ink"
        return response

    serve(stage, answer)
    assert graph.result(graph.send_task(goal=["(marked a)"])).result == "succeeded"
    assert (asked, stage.verdicts(2)) == ([True, True], ["failed", "succeeded"])
    assert "no ink" in stage.attempts[0].reason


def test_a_service_that_never_answers_is_given_up_at_the_deadline(graph):
    stage = Stage(graph, DOMAIN, SERVICE, serve=False, max_tries=1)

    async def ignore(request, response):
        await stage.later()

    serve(stage, ignore)
    result = graph.result(graph.send_task(goal=["(marked a)"]))
    assert (result.result, stage.verdicts(1)) == ("failed", ["lost"])
    assert "did not answer within 1.5 s" in stage.attempts[0].reason


def test_a_message_is_published_once_and_only_when_something_listens(graph):
    stage = Stage(graph, DOMAIN, TOPIC, serve=False)
    task = graph.send_task(goal=["(marked a)"])
    stage.idles("nothing subscribes to")
    heard = graph.listen("std_msgs/msg/Bool", "mark", 10)
    assert graph.result(task).result == "succeeded"
    graph.until(lambda: heard)
    assert [message.data for message in heard] == [True]


def test_a_bad_tell_is_refused_whole_and_a_good_one_outlasts_a_kill_until_it_is_forgotten(graph):
    stage = Stage(graph, DOMAIN, f"{TOPIC}\nfacts: ['(marked given)']", serve=False, start=False)

    def restart(**more):
        agent = graph.start("agent", config=stage.folder / "r.yaml", **QUICK, **more)
        graph.until(lambda: "domain " in graph.log(agent))
        graph.spin(0.3)
        stage.cycles.clear()
        graph.until(lambda: stage.cycles)
        return agent, [b for b in stage.cycles[-1].beliefs if "marked" in b]

    agent, marked = restart()
    assert marked == ["(marked given)"]
    for bad, cause in [
        ("(seen a)", "is not remembered"),
        ("(markd a)", "did you mean 'marked'"),
        ("(marked ?x)", "a fact names objects"),
        ("(not (marked b))", "both stated and retracted"),
    ]:
        answer = tell(graph, "(marked b)", bad)
        assert (answer.success, cause in answer.message) == (False, True), answer.message
    assert tell(graph, "(MARKED c)", "(not (marked given))").success
    agent.kill()
    agent.wait()
    agent, marked = restart()
    assert marked == ["(marked c)"]
    assert "remembering (marked c)" in graph.log(agent)
    agent.terminate()
    agent.wait()
    assert restart(forget=True)[1] == ["(marked given)"]
