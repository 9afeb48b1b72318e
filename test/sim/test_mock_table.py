import numpy as np
import pytest

from icarus_ros.messages.move import Obstacle, Pose
from icarus_ros.sim.mock_table import MockTable

FLOOR = 0.7
A = Pose(2.5, 0.0, FLOOR + 0.02)
ABOVE = A._replace(z=FLOOR + 0.2)
B = Pose(2.5, 0.2, FLOOR + 0.02)


class Hand:
    """It goes at 0.2 m/s, and is reported every `period` seconds."""

    def __init__(self, period, start=ABOVE):
        self.pose = start
        self.period = period
        blocks = [Obstacle("a", A, (0.04,) * 3), Obstacle("b", B, (0.04,) * 3)]
        self.table = MockTable(blocks, self.pose, width=0.08, gap=0.08)

    def go(self, to):
        count = int(
            np.linalg.norm(np.subtract(to.position, self.pose.position)) / 0.2 / self.period
        )
        for row in np.linspace(self.pose, to, count + 2):
            self.table.follow(Pose(*row), self.period)
        self.pose = to

    def work_fingers(self, gap):
        self.table.work_fingers(gap)
        for _ in range(10):
            self.table.follow(self.pose, 0.1)


@pytest.mark.parametrize("start", [ABOVE, Pose(2.2, 0, FLOOR - 0.1)], ids=["above", "below"])
@pytest.mark.parametrize("period", [0.02, 0.3])
def test_the_fingers_stop_on_a_block_and_carry_it_even_if_reports_are_late(period, start):
    hand = Hand(period, start)
    hand.go(start._replace(z=ABOVE.z))
    hand.go(ABOVE)
    hand.go(A)
    hand.work_fingers(0)
    assert hand.table.gap == pytest.approx(0.04, abs=0.002)
    hand.go(A._replace(z=FLOOR + 0.1))
    hand.go(B._replace(z=FLOOR + 0.1, yaw=0.5))
    hand.go(B._replace(z=FLOOR + 0.061, yaw=0.5))
    hand.work_fingers(0.08)
    hand.go(B._replace(z=FLOOR + 0.2, yaw=0.5))
    assert hand.table.bodies.towers(None) == [["b", "a"]]
    assert hand.table.blocks()[0].pose.position == pytest.approx((2.5, 0.2, 0.76), abs=0.003)
    hand.table.close()


def test_fingers_that_close_above_a_block_take_nothing():
    hand = Hand(0.02)
    hand.go(A._replace(z=FLOOR + 0.06))
    hand.work_fingers(0)
    assert hand.table.gap < 0.002
    hand.go(A._replace(z=FLOOR + 0.2))
    assert hand.table.bodies.towers(None) == [["a"], ["b"]]
    hand.table.close()
