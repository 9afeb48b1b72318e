"""The `launch` package is not among the wheels, so the files are checked against the nodes."""

import re
from xml.etree import ElementTree

import pytest
import yaml

from icarus_ros.errors import near_misses
from support import ROOT

FILES = sorted((ROOT / "launch").glob("*.launch.xml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_arguments_are_described_declared_and_used(path):
    arguments = ElementTree.parse(path).findall("arg")
    assert all(argument.get("description") for argument in arguments)
    own = {let.get("name") for let in ElementTree.parse(path).findall("let")}
    own |= {"has_arm"}  # An included file sets it.
    used = set(re.findall(r"\$\(var (\w+)\)", path.read_text()))
    assert {argument.get("name") for argument in arguments} == used - own
    assert "$(equals" not in path.read_text()  # It takes two empty texts to differ.
    for shipped in re.findall(r'find-pkg-share icarus_ros\)/([^" ]+)', path.read_text()):
        assert (ROOT / shipped).is_file()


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
