"""The `launch` package is not among the wheels, so the files are checked against the nodes."""

import re
import runpy
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest
import yaml

from icarus_ros.errors import near_misses
from support import ROOT

FILES = [ROOT / "launch" / name for name in ("robot.launch.xml", "sim.launch.xml")]
DRIVERS = sorted(set((ROOT / "launch").glob("*.launch.xml")).difference(FILES))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_arguments_are_described_declared_and_used(path):
    arguments = ElementTree.parse(path).findall("arg")
    assert all(argument.get("description") for argument in arguments)
    own = {let.get("name") for let in ElementTree.parse(path).findall("let")}
    used = set(re.findall(r"\$\(var (\w+)\)", path.read_text()))
    for include in ElementTree.parse(path).iter("include"):
        text = (path.parent / include.get("file").removeprefix("$(dirname)/")).read_text()
        own.update(re.findall(r'SetLaunchConfiguration\("(\w+)"', text))
        used.update(re.findall(r'launch_configurations\["(\w+)"\]', text))
    assert {argument.get("name") for argument in arguments} == used - own
    assert "$(equals" not in path.read_text()  # It takes two empty texts to differ.


@pytest.mark.parametrize("path", FILES + DRIVERS, ids=lambda path: path.name)
def test_the_files_that_a_launch_file_names_are_shipped(path):
    for shipped in re.findall(r'find-pkg-share icarus_ros\)/([^" ]+)', path.read_text()):
        assert (ROOT / shipped).is_file()


@pytest.mark.parametrize("path", FILES + DRIVERS, ids=lambda path: path.name)
def test_no_argument_is_pasted_into_code_or_a_command_line(path):
    for element in ElementTree.parse(path).iter():
        for name, text in element.attrib.items():
            is_run = re.search(r"\$\(\s*(eval|command)\b", text)
            if is_run or name in ("args", "ros_args", "cmd", "launch-prefix", "exec", "file"):
                assert "$(var" not in text


def configured_by(name, monkeypatch, **arguments):
    """What an included Python file sets. Plain values stand in for the classes of `launch`."""
    actions = SimpleNamespace(
        OpaqueFunction=lambda function: function, SetLaunchConfiguration=lambda *pair: pair
    )
    monkeypatch.setitem(sys.modules, "launch", SimpleNamespace(LaunchDescription=list))
    monkeypatch.setitem(sys.modules, "launch.actions", actions)
    included = runpy.run_path(str(ROOT / "launch" / f"{name}.launch.py"))
    (function,) = included["generate_launch_description"]()
    return dict(function(SimpleNamespace(launch_configurations=arguments)) or ())


@pytest.mark.parametrize(
    ("given", "own"), [("", "/"), ("left", "/left"), ("/a/b/", "/a/b"), ("a' + 'b", "/a' + 'b")]
)
def test_a_namespace_is_made_absolute_as_text(monkeypatch, given, own):
    assert configured_by("own_namespace", monkeypatch, namespace=given) == {"own_namespace": own}


@pytest.mark.parametrize(
    ("pushed", "given", "own"),
    [
        ("/left", "", "/left"),
        ("/", "", "/"),
        ("/cell", "left", "/cell/left"),
        ("/cell/left", "left", "/cell/left"),
        ("/far_left", "left", "/far_left/left"),
        ("/cell", "/left", "/left"),
        ("/cell", "/", "/"),
    ],
)
def test_a_namespace_goes_once_under_a_pushed_one(monkeypatch, pushed, given, own):
    found = configured_by("own_namespace", monkeypatch, namespace=given, ros_namespace=pushed)
    assert found == {"own_namespace": own}


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_what_an_including_file_has_pushed_is_no_misspelt_argument(monkeypatch, path):
    pushed = {"ros_namespace": "/left", "ros_remaps": [], "global_params": []}
    assert configured_by("near_misses", monkeypatch, arguments_of=str(path), **pushed) == {}
    with pytest.raises(RuntimeError, match="did you mean 'namespace'"):
        configured_by("near_misses", monkeypatch, arguments_of=str(path), name_space="left")


@pytest.mark.parametrize(("arm", "found"), [("", "false"), ("panda", "true"), ("' + '", "true")])
def test_any_name_of_an_arm_starts_the_arm_server(monkeypatch, arm, found):
    assert configured_by("has_simulated_arm", monkeypatch, arm=arm) == {"has_arm": found}


def test_an_arms_name_reaches_describe_arm_as_one_word(monkeypatch):
    with pytest.raises(RuntimeError, match="unknown arm 'panda xarm6'"):
        configured_by("arm_description", monkeypatch, arm="panda xarm6")


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_near_misses_are_checked_for_before_the_arguments_get_their_defaults(path):
    let, include, *rest = ElementTree.parse(path).getroot()
    assert let.attrib == {"name": "arguments_of", "value": f"$(dirname)/{path.name}"}
    assert (ROOT / "launch" / include.get("file").removeprefix("$(dirname)/")).is_file()
    declared = [element.get("name") for element in rest if element.tag == "arg"]
    given = ["dry-run", "expirience", "launch-prefix", "use_rviz_config", *declared]
    assert near_misses("argument", given, declared) == [
        "unknown argument 'dry-run'; did you mean 'dry_run'?",
        "unknown argument 'expirience'; did you mean 'experience'?",
    ]


@pytest.mark.parametrize(
    "executable",
    sorted(
        {
            n.get("exec")
            for f in FILES
            for n in ElementTree.parse(f).iter("node")
            if n.get("pkg") == "icarus_ros"
        }
    ),
)
def test_every_parameter_is_one_that_its_node_declares(graph, executable):
    nodes = [
        n for f in FILES for n in ElementTree.parse(f).iter("node") if n.get("exec") == executable
    ]
    names = {param.get("name") for node in nodes for param in node.iter("param")} - {None}
    shared = yaml.safe_load((ROOT / "config" / "sim.yaml").read_text())
    names |= set(shared.get(f"/**/{executable}", {}).get("ros__parameters", {}))
    needed = {"viewer": {"port": 0}, "arm_server": {"arm": "panda"}}
    graph.spawn([ROOT / "bin" / executable], **needed.get(executable, {}))
    declared = graph.call(
        "rcl_interfaces/srv/ListParameters", f"{executable}/list_parameters"
    ).result.names
    assert names <= set(declared)
    ours = [
        name for name in declared if name not in ("use_sim_time", "start_type_description_service")
    ]
    answer = graph.call(
        "rcl_interfaces/srv/DescribeParameters", f"{executable}/describe_parameters", names=ours
    )
    assert all(descriptor.description for descriptor in answer.descriptors)
