import pytest

from support.arms import Wired
from support.worlds import make_world


@pytest.fixture
def wire(tmp_path):
    made = []

    def wire(world, name="panda", **options):
        made.append(Wired(make_world(tmp_path, world), name, **options))
        return made[-1]

    yield wire
    for robot in made:
        robot.simulator.close()
