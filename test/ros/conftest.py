import pytest

from support.graph import Graph


@pytest.fixture
def graph(tmp_path):
    graph = Graph(tmp_path)
    yield graph
    graph.close()


@pytest.fixture
def vision_messages():
    pytest.importorskip("vision_msgs")
    pytest.importorskip("tf2_msgs")
