"""The `launch` package is not among the wheels, so the files are checked against the nodes."""

import re
from xml.etree import ElementTree

import pytest
import yaml

from support import ROOT

FILES = sorted((ROOT / "launch").glob("*.launch.xml"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_arguments_are_described_declared_and_used(path):
    arguments = ElementTree.parse(path).findall("arg")
    assert all(argument.get("description") for argument in arguments)
    assert {a.get("name") for a in arguments} == set(
        re.findall(r"\$\(var (\w+)\)", path.read_text())
    )
    for shipped in re.findall(r'find-pkg-share icarus_ros\)/([^" ]+)', path.read_text()):
        assert (ROOT / shipped).is_file()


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
    graph.spawn([ROOT / "bin" / executable], **({"port": 0} if executable == "viewer" else {}))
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
