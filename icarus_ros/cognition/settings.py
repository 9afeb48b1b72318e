"""The agent's parameters. The node declares each of them, and a world file may set them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from icarus_ros.errors import Place, refuse, unknown
from icarus_ros.language.yaml_reader import Entry

LEARNERS = ("icarus4", "icarus3", "hybrid", "q", "smdp-q", "intra-option", "hamq", "hsmq", "maxq")


def _setting(default: Any, description: str, least: float = 0, most: float = 0) -> Any:
    """A field of `Settings`. It has no range unless `least` is below `most`."""
    return field(default=default, metadata={"description": description, "range": (least, most)})


@dataclass(frozen=True)
class Settings:
    """The agent's parameters. Times are in seconds, on the clock that stamps the percepts."""

    rate: float = _setting(10.0, "Cycles per second, besides those that news brings.", 0.01, 1000)
    dry_run: bool = _setting(False, "Decide, and say what would start, but send nothing.")
    horizon: float = _setting(60.0, "Seconds for which a finished tree's reward counts.", 0, 1e6)
    goal_reward: float = _setting(100.0, "Reward while all of a task's goal literals hold.", 0, 1e9)
    switch_margin: float = _setting(
        0.05, "Fraction by which a rival must beat the running tree to displace it.", 0, 100
    )
    prior_weight: float = _setting(
        2.0, "How many attempts a skill's :success and :duration are worth.", 0.01, 1e6
    )
    exploration: float = _setting(
        0.5, "How much to favour a skill with few attempts; 0 for not at all.", 0, 10
    )
    learner: str = _setting(LEARNERS[0], f"Who chooses: {', '.join(LEARNERS)}.")
    learning_rate: float = _setting(0.5, "Step size of every learner but icarus4.", 0, 1)
    epsilon: float = _setting(
        0.1, "Those learners' first chance of a random choice. It halves in 20 tasks.", 0, 1
    )
    confirm_frames: int = _setting(
        3, "Frames in a row that must agree before a perceived belief changes.", 1, 100
    )
    stale_after: float = _setting(
        1.0, "Nothing starts if the percepts are older than this many seconds.", 0.001, 3600
    )
    settle_time: float = _setting(
        1.0, "Seconds after an action's end within which its effects must be seen.", 0, 3600
    )
    grace_time: float = _setting(
        1.0, "Seconds for which an attempt's objects or :requires may be gone.", 0, 3600
    )
    unseen_timeout: float = _setting(
        12.0, "Seconds to wait for the objects of a step or a goal to be seen.", 0, 3600
    )
    trust_time: float = _setting(
        0.0, "Seconds for which a sighting from before a task counts for its success.", 0, 1e9
    )
    accept_timeout: float = _setting(
        5.0, "Seconds for a server to accept a goal, or to turn up.", 0.01, 3600
    )
    cancel_timeout: float = _setting(
        5.0, "Seconds for a server to end a cancelled goal.", 0.01, 3600
    )
    patience: float = _setting(2.0, "Seconds with nothing worth doing before a task ends.", 0, 3600)
    max_tries: int = _setting(3, "Bad attempts in a row after which a step is set aside.", 1, 10**6)
    outage_time: float = _setting(
        60.0,
        "Seconds for which a task waits out a server's outage; 0 makes each try count.",
        0,
        1e9,
    )
    retry_after: float = _setting(
        60.0, "Seconds after which a maintained task retries what it set aside.", 0, 1e9
    )
    one_level: bool = _setting(
        False, "Choose one level at a time by stored statistics: cheaper, and not exact."
    )
    max_depth: int = _setting(32, "Deepest nesting of skills in a tree.", 1, 200)
    max_expansions: int = _setting(
        200_000, "Most skill instances that one search expands.", 1, 10**9
    )
    search_budget: float = _setting(
        0.5, "Share of a period after which a node's search pauses until the next cycle.", 0.01, 1
    )
    plan_time: float = _setting(
        10.0, "Seconds in which to find a plan; 0 for no planning.", 0, 3600
    )
    improve_time: float = _setting(
        0.5,
        "Seconds after which the planner takes a plan that is not proven quickest.",
        0,
        3600,
    )
    plan_memory: int = _setting(1000, "Megabytes that the planner may use.", 50, 10**6)

    @property
    def confirm_seconds(self) -> float:
        """A time that `confirm_frames` successive ticks span, and one fewer do not."""
        return (self.confirm_frames - 1.5) / self.rate

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            raise refuse(Place("learner"), unknown("learner", self.learner, LEARNERS))
        for setting in fields(self):
            value = getattr(self, setting.name)
            least, most = setting.metadata["range"]
            if least < most and not least <= value <= most:
                cause = f"expected a number from {least:g} to {most:g}, found {value}"
                raise refuse(Place(setting.name), cause)


def make_settings(values: Mapping[str, Any]) -> Settings:
    """The defaults, changed by a program's own values."""
    defaults = {setting.name: setting.default for setting in fields(Settings)}
    for name, value in values.items():
        if name not in defaults:
            raise refuse(Place(name), unknown("parameter", name, defaults))
        expected = type(defaults[name])
        allowed = (float, int) if expected is float else (expected,)
        if type(value) not in allowed:
            raise refuse(Place(name), f"expected a value like {defaults[name]!r}, found {value!r}")
    return Settings(**values)


def read_settings(entry: Entry, defaults: Settings) -> Settings:
    """`defaults`, changed by a YAML mapping."""
    settings = {setting.name: setting for setting in fields(Settings)}
    changes: dict[str, Any] = {}
    for name, value in entry.fields(settings).items():
        default = settings[name].default
        span = settings[name].metadata["range"]
        if name == "learner":
            changes[name] = value.choice("learner", LEARNERS)
        elif isinstance(default, bool):
            changes[name] = value.flag()
        elif isinstance(default, int):
            changes[name] = value.integer(*span)
        else:
            changes[name] = value.number(*span)
    return replace(defaults, **changes)
