import pytest

from icarus_ros.doctor.finding import Verdict, fault, note, ok, unchecked
from icarus_ros.doctor.graph import NoAnswer, NodeState, Role
from icarus_ros.doctor.report import report
from support.examined import Examined

NAVIGATE = "nav2_msgs/action/NavigateToPose"
TRIGGER = "std_srvs/srv/Trigger"
STRING = "std_msgs/msg/String"
DOMAIN = """
(drive () :action ((*drive)))
(load () :action ((*load)))
(unload () :action ((*unload)))
(open (?door) :percepts ((door ?door)) :action ((*open ?door)))
(say () :action ((*say)) :optional true)
"""
CONFIG = f"""
domain: job.icarus
frame: map
actions:
  drive: {{server: navigate_to_pose, type: {NAVIGATE}, goal: {{}}}}
  load: {{service: basket/load, type: {TRIGGER}}}
  unload: {{service: basket/unload, type: {TRIGGER}}}
  open: {{service: "doors/{{$1}}/open", type: {TRIGGER}}}
  say: {{topic: say, type: {STRING}, message: {{data: hello}}}}
"""
DRIVE = "server /left/navigate_to_pose"


@pytest.fixture
def robot(tmp_path):
    (tmp_path / "job.icarus").write_text(DOMAIN)
    return lambda **options: Examined(tmp_path, CONFIG, namespace="/left", **options)


@pytest.mark.parametrize(
    ("servers", "options", "words"),
    [
        ([], {}, "nothing serves it -> Start the node"),
        ([("/right/navigate_to_pose", NAVIGATE)], {}, "give --namespace /right "),
        ([("/a/navigate_to_pose", NAVIGATE), ("/navigate_to_pose", NAVIGATE)], {}, "leave out the namespace"),
        ([("navigate_to_poses", NAVIGATE)], {}, "Did you mean /left/navigate_to_poses?"),
        ([("go", NAVIGATE)], {}, "Of the same type: /left/go."),
        ([], {"states": {"/left/bt": NodeState("unconfigured")}}, "/left/bt (unconfigured)"),
        ([("navigate_to_pose", "a/action/B")], {}, f"has it as a/action/B, not {NAVIGATE}"),
        ([("navigate_to_pose", NAVIGATE)] * 2, {}, "2 servers share the name"),
        ([("navigate_to_pose", NAVIGATE)], {"busy": {"/left/navigate_to_pose"}}, "another client"),
        ([("navigate_to_pose", NAVIGATE)], {"states": {"/driver": NodeState("inactive")}}, "/driver is inactive"),
    ],
)  # fmt: skip
def test_a_server_that_would_take_no_goal_is_given_its_cause(robot, servers, options, words):
    examined = robot()
    examined.options = options
    for name, kind in servers:
        examined.add(Role.ACTION_SERVER, name, kind)
    assert words in examined.faults(0.1)[DRIVE]


def test_a_package_that_is_not_installed_is_named_first(robot):
    assert "Install nav2_msgs" in robot(uninstalled=["nav2_msgs"]).faults(0.1)[DRIVE]


def test_a_server_is_not_ok_until_its_state_is_known(robot):
    examined = robot()
    examined.add(Role.ACTION_SERVER, "navigate_to_pose", NAVIGATE)
    for asked, verdict in [(True, Verdict.AWAITED), (False, Verdict.UNCHECKED)]:
        examined.options = {"unanswered": {"/driver": NoAnswer("a cause", asked)}}
        finding = examined.look(0.1)[DRIVE]
        assert (finding.verdict, finding.fails) == (verdict, asked)
    examined.options = {"states": {"/driver": NodeState("active")}}
    assert examined.look(0.1)[DRIVE] == ok(DRIVE, "served by /driver, which is active")


def test_a_name_that_the_config_uses_for_something_else_is_never_suggested(robot):
    examined = robot()
    examined.add(Role.SERVICE, "basket/unload", TRIGGER)
    assert "unload" not in examined.faults(0.1)["service /left/basket/load"]


def test_each_server_that_arguments_could_name_is_checked(robot):
    examined = robot()
    assert "service doors/{$1}/open" in examined.faults(0.1)
    for door in ("front", "back", "back"):
        examined.add(Role.SERVICE, f"doors/{door}/open", TRIGGER)
    verdicts = {
        thing: each.verdict for thing, each in examined.look(0.1).items() if "door" in thing
    }
    assert verdicts == {
        "service /left/doors/back/open": Verdict.FAULT,
        "service /left/doors/front/open": Verdict.OK,
        "service doors/{$1}/open": Verdict.UNCHECKED,
    }


def test_an_optional_step_may_lack_its_listener_but_not_have_one_that_cannot_hear(robot):
    examined = robot()
    assert examined.look(0.1)["topic /left/say"].verdict is Verdict.NOTE
    examined.add(Role.SUBSCRIBER, "say", STRING, mismatch="durability")
    assert "QoS of /driver does not match: durability" in examined.faults(0.1)["topic /left/say"]


def test_one_running_agent_is_noted_with_its_goal_and_two_are_a_fault(robot):
    examined = robot()
    examined.add(Role.ACTION_SERVER, "navigate_to_pose", NAVIGATE)
    examined.options = {"busy": {"/left/navigate_to_pose"}}
    examined.nodes += ["/left/agent", "/right/agent"]
    found = examined.look(0.1)
    assert (found["node /left/agent"].verdict, found[DRIVE].verdict) == (Verdict.NOTE, Verdict.NOTE)
    examined.nodes.append("/left/agent")
    assert "2 agents share the name" in examined.faults(0.1)["node /left/agent"]


def test_an_empty_graph_is_one_fault_that_shows_the_domain(robot):
    examined = robot()
    examined.nodes = ["/_ros2cli_daemon"]
    faults = examined.faults(0.1)
    assert list(faults) == ["graph"]
    assert "ROS_DOMAIN_ID=7" in faults["graph"]


def test_the_report_gives_a_run_of_one_remedy_once_and_prints_no_control_characters():
    findings = [fault("a", "x\x1b", "Mend it."), fault("b", "y", "Mend it."), unchecked("c", "z")]
    assert list(report(findings)) == [
        "FAULT        a: x ",
        "FAULT        b: y",
        "             -> Mend it.",
        "not checked  c: z",
        "",
        "2 faults; 1 not checked",
    ]
    assert list(report([ok("a", "x")]))[-1] == "no faults"
    assert list(report([note("a", "x")]))[-1] == "no fault"
