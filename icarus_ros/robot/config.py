"""A robot's config file: its domain, its perception, its actions, its workspace and its arm."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path

from icarus_ros.errors import InputError, Problem, unknown
from icarus_ros.language.grammar import noting
from icarus_ros.language.hands import HOLDS, MOVE, has_arm
from icarus_ros.language.model import Domain
from icarus_ros.language.percepts import Percept, parse_percepts
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry, load_document
from icarus_ros.messages.move import read_box
from icarus_ros.perception.config import PerceptionConfig, TrackingSettings
from icarus_ros.perception.frames import TF, TF_STATIC, TF_TYPE
from icarus_ros.perception.occlusion import numbers
from icarus_ros.perception.sources import MAX_SOURCES, Source, read_source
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
    """How the agent is connected. Its mission has no task: a config never sets a robot moving.

    `expected` has the folded names of the objects that perception is set up to report.
    """

    perception: PerceptionConfig
    actions: Mapping[str, Binding] = field(default_factory=lambda: {MOVE: Binding()})
    expected: frozenset[str] = frozenset()
    arm: ArmConfig | None = None

    def problems(self, domain: Domain) -> list[Problem]:
        """The domain's actions that go nowhere, and the arguments that bindings ask for in vain."""
        problems = [
            Problem(
                action.place, f"{action.name} has no binding under `actions` in a robot's config"
            )
            for action in domain.actions
            if action.name not in self.actions
        ]
        types: dict[tuple[Kind, str], str] = {}
        for name, binding in self.actions.items():
            with noting(problems):
                for entry in filter(None, [binding.goal, *binding.target]):
                    check_holes(entry, domain.arity_of_action(name))
            for named in find_frames(binding.goal) if binding.goal and binding.positions else ():
                if named.text().lstrip("/") != self.perception.frame.lstrip("/"):
                    cause = f"the workspace is in '{self.perception.frame}', so it cannot check a position in"
                    problems.append(Problem(named.place, f"{cause} '{named.text()}'; write $frame"))
            if (
                other := types.setdefault((binding.kind, binding.server), binding.type)
            ) != binding.type:
                cause = f"{binding.server} cannot be both {other} and {binding.type}"
                problems.append(Problem(binding.place, cause))
        return problems


def load_robot(path: Path, domain: Domain | None = None) -> tuple[Robot, Mission]:
    """Read and check a config, all but what needs the message types.

    Given another domain than its own, it leaves `Robot.problems` to the caller.
    """
    document = load_document(path)
    keys = document.fields(_KEYS, required=["frame"])
    mission = read_mission(keys, path.parent, domain)
    used = {action.name for action in mission.domain.actions}
    actions = {MOVE: Binding()} if MOVE in used else {}
    for key, entry in keys["actions"].pairs() if "actions" in keys else ():
        if (name := "*" + fold(key.text()).removeprefix("*")) not in used:
            raise key.error(f"for this domain, {unknown('action', name, used)}")
        actions[name] = read_binding(name, entry)
    if "workspace" not in keys and (MOVE in used or any(b.target for b in actions.values())):
        raise document.error("the key 'workspace' is missing: say where targets may lie")
    sources = _sources(keys["perception"]) if "perception" in keys else []
    arm = _arm(keys, actions) if "arm" in keys else None
    if arm and sources and not any(_tells_what_is_held(source) for source in sources):
        sources.append(arm.hand_source())
    perception = PerceptionConfig(
        keys["frame"].text(),
        sources,
        _fixed(keys["fixed"], sources) if "fixed" in keys else (),
        read_box(keys["workspace"]) if "workspace" in keys else None,
        _tracking(keys["tracking"]) if "tracking" in keys else TrackingSettings(),
        has_arm(mission.domain),
    )
    for percept in perception.fixed if arm else ():
        _check_obstacle(percept, keys["fixed"])
    robot = Robot(
        perception, actions, frozenset(fold(n) for s in sources for n in s.named_kinds), arm
    )
    if domain is None and (problems := robot.problems(mission.domain)):
        raise InputError(*problems)
    return robot, mission


def _arm(keys: Mapping[str, Entry], actions: Mapping[str, Binding]) -> ArmConfig:
    entry = keys["arm"]
    if MOVE not in actions:
        raise entry.error(f"the arm server serves {MOVE}, which this domain does not use")
    if (actions[MOVE].type, actions[MOVE].kind) != (MOVE_TYPE, Kind.ACTION):
        raise entry.error(
            f"the arm server serves {MOVE_TYPE}, but `actions` binds {MOVE} otherwise"
        )
    return read_arm(entry, read_box(keys["workspace"]))


def _check_obstacle(percept: Percept, entry: Entry) -> None:
    """One with half a box was meant to be avoided, and would not be."""
    sides = ("width", "depth", "height")
    lacking = [key for key in ("x", "y", "z", *sides) if numbers(percept, [key]) is None]
    if lacking and not percept.attributes.keys().isdisjoint(sides):
        raise entry.error(
            f"for the arm to avoid {percept.name}, give it a number for {', '.join(lacking)}"
        )


def _tells_what_is_held(source: Source) -> bool:
    every = [traits for _, traits in source.classes] or [source.traits]
    return any(HOLDS in source.offers(traits) for traits in every)


def _sources(entry: Entry) -> list[Source]:
    if len(entry.items()) > MAX_SOURCES:
        raise entry.error(f"over the limit of {MAX_SOURCES} sources")
    sources = [read_source(item) for item in entry.items()]
    types = {TF: TF_TYPE, TF_STATIC: TF_TYPE, "/diagnostics": "diagnostic_msgs/msg/DiagnosticArray"}
    for source in sources:
        if types.setdefault(source.topic, source.type) != source.type:
            raise source.entry.error(
                f"{source.topic} cannot be both {types[source.topic]} and {source.type}"
            )
    if len(grippers := [source for source in sources if source.gripper]) > 1:
        raise grippers[1].entry.error("there can be only one gripper")
    return sources


def _fixed(entry: Entry, sources: list[Source]) -> list[Percept]:
    percepts = [p for item in entry.items() for p in parse_percepts(item.text(), item.text_place)]
    names = [fold(percept.name) for percept in percepts] + [
        fold(s.traits.name) for s in sources if s.gripper
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise entry.error(f"two objects are named '{twice[0]}'")
    return percepts


def _tracking(entry: Entry) -> TrackingSettings:
    given = entry.fields([setting.name for setting in fields(TrackingSettings)])
    return TrackingSettings(**{name: value.number(1e-4, 1e6) for name, value in given.items()})
