"""A robot's config file: its domain, its perception, its actions, its workspace and its arm."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from icarus_ros.errors import InputError, Problem, unknown
from icarus_ros.language.fields import noting
from icarus_ros.language.hands import HOLDS, MOVE, has_arm
from icarus_ros.language.model import Domain
from icarus_ros.language.percepts import Percept, parse_percepts
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry, load_document
from icarus_ros.messages.move import read_box
from icarus_ros.perception.config import PerceptionConfig, TrackingSettings
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE
from icarus_ros.perception.occlusion import numbers
from icarus_ros.perception.source_reader import MAX_SOURCES, read_source
from icarus_ros.perception.sources import Source
from icarus_ros.robot.arm import ArmConfig, read_arm
from icarus_ros.robot.bindings import MOVE_TYPE, Binding, Kind, read_binding
from icarus_ros.robot.goal_template import check_holes, find_frames
from icarus_ros.robot.mission import Mission, read_mission

_KEYS = (
    "domain",
    "parameters",
    "frame",
    "workspace",
    "perception",
    "fixed",
    "tracking",
    "actions",
    "facts",
    "arm",
)


@dataclass(frozen=True)
class Robot:
    """How the agent is connected to a robot.

    `expected` has the folded names of the objects that perception is set up to report.
    """

    perception: PerceptionConfig
    actions: Mapping[str, Binding] = field(default_factory=lambda: {MOVE: Binding()})
    expected: frozenset[str] = frozenset()
    arm: ArmConfig | None = None

    def problems(self, domain: Domain) -> list[Problem]:
        """The domain's actions that go nowhere, and the arguments that bindings ask for in vain."""
        problems = []
        for action in domain.actions:
            if action.name not in self.actions:
                cause = f"{action.name} has no binding under `actions` in a robot's config"
                problems.append(Problem(action.place, cause))
        types: dict[tuple[Kind, str], str] = {}
        for name, binding in self.actions.items():
            with noting(problems):
                if binding.goal:
                    check_holes(binding.goal, domain.arity_of_action(name))
                for template in filter(None, (*binding.target, binding.name_template)):
                    check_holes(template, domain.arity_of_action(name))
            if binding.reply:
                problems += binding.reply.problems(domain, name)
            problems += self._positions_in_other_frames(binding)
            first_type = types.setdefault((binding.kind, binding.server), binding.type)
            if binding.type != first_type:
                cause = f"{binding.server} cannot be both {first_type} and {binding.type}"
                problems.append(Problem(binding.place, cause))
        return problems

    def _positions_in_other_frames(self, binding: Binding) -> Iterator[Problem]:
        if not (binding.goal and binding.positions):
            return
        frame = self.perception.frame
        for named in find_frames(binding.goal):
            if named.text().lstrip("/") != frame.lstrip("/"):
                cause = f"the workspace is in '{frame}', so it cannot check a position in"
                yield Problem(named.place, f"{cause} '{named.text()}'; write $frame")


def load_robot(path: Path, domain: Domain | None = None) -> tuple[Robot, Mission]:
    """Read and check a config, all but what needs the message types.

    The mission has no task: a config never sets a robot moving. Given another domain than the
    config's own, this leaves `Robot.problems` to the caller.
    """
    document = load_document(path)
    keys = document.fields(_KEYS, required=["frame"])
    mission = read_mission(keys, path.parent, domain)
    actions = _actions(keys, mission.domain)
    has_targets = MOVE in actions or any(binding.target for binding in actions.values())
    if has_targets and "workspace" not in keys:
        raise document.error("the key 'workspace' is missing: say where targets may lie")

    sources = _sources(keys["perception"]) if "perception" in keys else []
    arm = _arm(keys, actions) if "arm" in keys else None
    if arm and sources and not any(tells_what_is_held(source) for source in sources):
        sources.append(arm.hand_source())
    perception = PerceptionConfig(
        frame=keys["frame"].text(),
        sources=sources,
        fixed=_fixed(keys["fixed"], sources) if "fixed" in keys else (),
        workspace=read_box(keys["workspace"]) if "workspace" in keys else None,
        tracking=_tracking(keys["tracking"]) if "tracking" in keys else TrackingSettings(),
        has_arm=has_arm(mission.domain),
    )
    if arm:
        for percept in perception.fixed:
            _check_obstacle(percept, keys["fixed"])

    expected = frozenset(fold(name) for source in sources for name in source.named_kinds)
    robot = Robot(perception, actions, expected, arm)
    if domain is None:
        problems = robot.problems(mission.domain)
        if problems:
            raise InputError(*problems)
    return robot, mission


def _actions(keys: Mapping[str, Entry], domain: Domain) -> dict[str, Binding]:
    """The bindings by their actions' names. `*move` has one even if the config gives none."""
    used = {action.name for action in domain.actions}
    actions = {MOVE: Binding()} if MOVE in used else {}
    if "actions" in keys:
        for key, entry in keys["actions"].pairs():
            name = "*" + fold(key.text()).removeprefix("*")
            if name not in used:
                raise key.error(f"for this domain, {unknown('action', name, used)}")
            actions[name] = read_binding(name, entry, domain.quantities)
    return actions


def _arm(keys: Mapping[str, Entry], actions: Mapping[str, Binding]) -> ArmConfig:
    entry = keys["arm"]
    if MOVE not in actions:
        raise entry.error(f"the arm server serves {MOVE}, which this domain does not use")
    move = actions[MOVE]
    if move.type != MOVE_TYPE or move.kind is not Kind.ACTION:
        raise entry.error(
            f"the arm server serves {MOVE_TYPE}, but `actions` binds {MOVE} otherwise"
        )
    if move.name_template:
        raise move.name_template.error("the arm server needs a fixed name to serve")
    return read_arm(entry, read_box(keys["workspace"]))


def _check_obstacle(percept: Percept, entry: Entry) -> None:
    """Refuse a fixed object with half a box. It was meant to be avoided, and would not be."""
    sides = ("width", "depth", "height")
    lacking = [key for key in ("x", "y", "z", *sides) if numbers(percept, [key]) is None]
    if lacking and any(side in percept.attributes for side in sides):
        raise entry.error(
            f"for the arm to avoid {percept.name}, give it a number for {', '.join(lacking)}"
        )


def tells_what_is_held(source: Source) -> bool:
    return any(HOLDS in source.offers(traits) for traits in source.all_traits)


def _sources(entry: Entry) -> list[Source]:
    if len(entry.items()) > MAX_SOURCES:
        raise entry.error(f"over the limit of {MAX_SOURCES} sources")
    sources = [read_source(item) for item in entry.items()]
    types = {TF: TF_TYPE, TF_STATIC: TF_TYPE, "/diagnostics": "diagnostic_msgs/msg/DiagnosticArray"}
    for source in sources:
        first_type = types.setdefault(source.topic, source.type)
        if source.type != first_type:
            cause = f"{source.topic} cannot be both {first_type} and {source.type}"
            raise source.entry.error(cause)
    grippers = [source for source in sources if source.gripper]
    if len(grippers) > 1:
        raise grippers[1].entry.error("there can be only one gripper")
    return sources


def _fixed(entry: Entry, sources: list[Source]) -> list[Percept]:
    percepts = []
    for item in entry.items():
        percepts += parse_percepts(item.text(), item.text_place)
    names = [fold(percept.name) for percept in percepts]
    names += [fold(source.traits.name) for source in sources if source.gripper]
    twice = [name for name, count in Counter(names).items() if count > 1]
    if twice:
        raise entry.error(f"two objects are named '{twice[0]}'")
    return percepts


def _tracking(entry: Entry) -> TrackingSettings:
    given = entry.fields([setting.name for setting in fields(TrackingSettings)])
    return TrackingSettings(**{name: value.number(1e-4, 1e6) for name, value in given.items()})
