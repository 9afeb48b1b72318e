"""A robot's driver with no physics: an xArm6 that is at once where it is sent, and any kind of gripper."""

from functools import partial

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from icarus_ros.robot.arm import COMMAND, FRANKA_GRASP, FRANKA_MOVE, TRAJECTORY
from icarus_ros.ros.interfaces import LATEST, find_type, make
from icarus_ros.sim.models import XARM6

STATE = "control_msgs/msg/JointTrajectoryControllerState"


def _description(plugin, joints):
    if not plugin:
        return XARM6.description()
    tags = "".join(f'<joint name="{joint}"/>' for joint in joints)
    hardware = f"<hardware><plugin>{plugin}</plugin></hardware>"
    control = f'<ros2_control name="arm" type="system">{hardware}{tags}</ros2_control>'
    return XARM6.description().replace("</robot>", f"{control}</robot>")


class MockArm:
    """The gripper's joint goes from 0, open, to `closed`, and meets an object half-way.

    `arm` and `grip` say how goals end: succeed, abort, stall, hang, or stick when opening, as
    ros2_control's gripper does once it is deactivated. `goals` has all that were accepted.
    With a `plugin`, the URDF names that as its hardware, and the fingers meet nothing, as on mock hardware.
    Like ros2_control's, the controller reports its own state. `joint_states` has
    the positions in `frozen`, if there are any, as `joint_state_publisher` has once its source has stopped.
    """

    def __init__(self, graph, kind, server, joint, opened=0.0, closed=0.8, plugin=""):
        self.node = graph.add_node("driver")
        self.joints = {**XARM6.joints, joint: opened}
        self._finger = (joint, opened, closed)
        self._meets_object = not plugin
        self.arm = "succeed"
        self.grip = "succeed"
        self.accepting = True
        self.reporting = True
        self.frozen = {}
        self.goals = []
        self.cancels = []
        self._hung = []
        self.controller = self._serve(
            TRAJECTORY, "arm_controller/follow_joint_trajectory", self._follow
        )
        if kind == FRANKA_GRASP:
            self._serve(FRANKA_MOVE, f"{server}/move", partial(self._work, FRANKA_MOVE))
        self._serve(
            kind, f"{server}/grasp" if kind == FRANKA_GRASP else server, partial(self._work, kind)
        )
        self.node.create_publisher(String, "robot_description", LATEST).publish(
            String(data=_description(plugin, self.joints))
        )
        self._states = self.node.create_publisher(JointState, "joint_states", 10)
        self._state = self.node.create_publisher(
            find_type(STATE), "arm_controller/controller_state", 1
        )
        self.node.create_timer(0.02, self._tick)

    def _serve(self, kind, name, execute):
        async def run(handle):
            self.goals.append((kind, handle.request))
            return await execute(handle)

        return ActionServer(
            self.node,
            find_type(kind),
            name,
            run,
            goal_callback=lambda _: GoalResponse.ACCEPT if self.accepting else GoalResponse.REJECT,
            cancel_callback=lambda _: self.cancels.append(kind) or CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def _tick(self):
        header = make("std_msgs/msg/Header", stamp=self.node.get_clock().now().to_msg())
        if self.reporting:
            joints = self.frozen or self.joints
            self._states.publish(
                JointState(header=header, name=list(joints), position=list(joints.values()))
            )
        state = make(STATE, header=header, joint_names=list(XARM6.joints))
        state.feedback.positions = [self.joints[joint] for joint in XARM6.joints]
        state.reference.positions = state.feedback.positions
        self._state.publish(state)
        for handle, ended in self._hung:
            if handle.is_cancel_requested and not ended.done():
                ended.set_result(None)

    async def _hang(self, handle):
        self._hung.append((handle, ended := Future(executor=self.node.executor)))
        await ended
        handle.canceled()

    async def _follow(self, handle):
        result = find_type(TRAJECTORY).Result()
        trajectory = handle.request.trajectory
        if self.arm == "hang":
            await self._hang(handle)
        elif self.arm == "abort":
            result.error_code = -4
            result.error_string = "joint2 is off the path"
            handle.abort()
        else:
            self.joints |= dict(
                zip(trajectory.joint_names, trajectory.points[-1].positions, strict=True)
            )
            handle.succeed()
        return result

    async def _work(self, kind, handle):
        (joint, opened, closed) = self._finger
        result = find_type(kind).Result()
        if kind in (FRANKA_GRASP, FRANKA_MOVE):
            closing = kind == FRANKA_GRASP
            result.success = self.grip == "succeed"
            result.error = "" if result.success else "it is not homed"
        elif kind == TRAJECTORY:
            closing = handle.request.trajectory.points[-1].positions[0] == closed
        else:
            position = handle.request.command.position
            closing = (position if kind == COMMAND else position[0]) == closed
            result.stalled = closing and self.grip == "stall"
        if self.grip == "stick" and not closing:
            await self._hang(handle)
        if self.grip != "abort":
            stop = (opened + closed) / 2 if self._meets_object else closed
            self.joints[joint] = stop if closing else opened
        if closing and self.grip == "hang":
            await self._hang(handle)
        elif self.grip == "abort" or (closing and self.grip == "stall"):
            handle.abort()
        else:
            handle.succeed()
        return result
