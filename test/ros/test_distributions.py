"""Keeps the nodes within the rclpy that Humble, Jazzy and Kilted all have.

The tests run on one of them. `conftest.py` and `Graph` add Humble's rules for fields and callbacks.
"""

import ast
from types import SimpleNamespace

from std_srvs.srv import Trigger

from icarus_ros.ros.interfaces import count_servers
from support import ROOT

# Public names of Jazzy's messages and rclpy 7.1 that Humble's, with rclpy 3.3, lack.
NOT_EVERYWHERE = {
    "check_fields",
    "BEST_AVAILABLE", "add_post_set_parameters_callback", "add_pre_set_parameters_callback",
    "configure_introspection", "count_clients", "count_services", "enable_logger_service",
    "get_fully_qualified_node_names", "get_logger_level", "get_publisher_count", "list_parameters",
    "parameter_dict_from_yaml_file", "qos_profile_best_available", "qos_profile_default",
    "remove_done_callback", "service_name", "topic_type_hash", "wait_for_node",
    "rclpy.clock_type", "rclpy.event_handler", "rclpy.experimental", "rclpy.parameter_client",
    "rclpy.parameter_event_handler", "rclpy.service_introspection", "rclpy.type_hash",
}  # fmt: skip


def names_in(path):
    for node in ast.walk(ast.parse(path.read_text())):
        match node:
            case ast.Attribute(attr=name) | ast.keyword(arg=name) | ast.alias(name=name):
                yield name
            case ast.ImportFrom(module=name):
                yield name


def test_no_name_is_used_that_one_distribution_lacks():
    patterns = ("icarus_ros/ros/**/*.py", "examples/*.py", "scripts/demo.py")
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert len(paths) > 30
    used = [(path.name, name) for path in paths for name in NOT_EVERYWHERE & set(names_in(path))]
    assert not used


def test_servers_are_counted_alike_with_the_calls_that_humble_has(graph):
    name = f"{graph.namespace}/mark"
    humble = SimpleNamespace(get_publishers_info_by_topic=graph.node.get_publishers_info_by_topic)
    graph.node.create_client(Trigger, name)
    for servers in range(3):
        graph.until(lambda servers=servers: count_servers(graph.node, name) == servers)
        assert count_servers(humble, name) == servers
        graph.node.create_service(Trigger, name, lambda _, response: response)
