"""World files: a table of blocks, what befalls them, and the agent's mission there."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path
from typing import Any

from icarus_ros.errors import unknown
from icarus_ros.language.hands import NOTHING
from icarus_ros.language.model import Domain
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry, load_document
from icarus_ros.robot.mission import MAX_SEED, MISSION_KEYS, Mission, read_mission
from icarus_ros.sim.fixtures import HAND, SPOTS, TABLE
from icarus_ros.sim.station import STATION, StationSpec, slots

COLOURS = {
    "red": (0.85, 0.20, 0.18),
    "green": (0.20, 0.65, 0.30),
    "blue": (0.18, 0.40, 0.85),
    "yellow": (0.95, 0.78, 0.15),
    "purple": (0.58, 0.32, 0.75),
    "orange": (0.95, 0.50, 0.12),
    "white": (0.95, 0.95, 0.95),
    "grey": (0.50, 0.50, 0.50),
    "black": (0.12, 0.12, 0.12),
}
CAMERA_POSITIONS = ("front", "overhead")
MAX_TOWER = 8

BLOCKS_KEYS = (
    "towers",
    "holding",
    "blocks",
    "every_block",
    "noise",
    "seed",
    "disturbances",
    "camera",
    "move_time",
    "station",
    "trays",
    *MISSION_KEYS,
)
_LIMITS = {"mass": (0.005, 20.0), "size": (0.03, 0.07), "friction": (0.01, 2.0)}
_CAMERA_LIMITS = {"rate": (0.1, 240), "latency": (0, 60), "clock_offset": (-1e6, 1e6)}
_NAME = re.compile(r"[^\s?:*();,\"'`\[\]{}][^\s();,\"'`\[\]{}]*")

_BASE_RADIUS = 0.2
_TOWER_GAP = 0.06
"""Metres that a placed tower keeps from the arm's base, and from another placed tower."""

Span = tuple[float, float]
"""The least and the most that a quantity may be. Its value is drawn from the seed."""


@dataclass(frozen=True)
class Block:
    """A cube, in kilograms and metres. `at` places the tower that it is the base of."""

    name: str
    colour: str
    mass: Span = (0.1, 0.1)
    size: Span = (0.04, 0.04)
    friction: Span = (1.0, 1.0)
    at: tuple[float, ...] | None = None


@dataclass(frozen=True)
class Knock:
    """A sideways shove, `after` so many seconds from the start or from the block resting on another."""

    block: str
    once_on: str | None
    after: float
    speed: float


@dataclass(frozen=True)
class Swap:
    """The replacing of a covered block by an `other`, `after` so many seconds from its being covered."""

    block: str
    other: str
    after: float
    speed: float


@dataclass(frozen=True)
class LookAway:
    """A spell of so many `seconds` for which the camera turns away, `after` so many from the start."""

    seconds: float
    after: float


@dataclass(frozen=True)
class CameraSpec:
    """Where a world's camera is, and how it sends its detections.

    Its messages arrive `latency` seconds late, stamped by a clock `clock_offset` seconds ahead.
    With `split`, each has one object.
    """

    position: str = "front"
    rate: float = 20.0
    latency: float = 0.0
    clock_offset: float = 0.0
    split: bool = False


@dataclass(frozen=True)
class World:
    """All that a world file says.

    Towers are listed bottom to top. `noise` is the standard deviation of perceived positions.
    No move takes less than `move_time` seconds.
    """

    mission: Mission
    blocks: Mapping[str, Block]
    towers: tuple[tuple[str, ...], ...]
    holding: str | None = None
    noise: float = 0.001
    seed: int = 0
    knocks: tuple[Knock, ...] = ()
    swaps: tuple[Swap, ...] = ()
    looks_away: tuple[LookAway, ...] = ()
    camera: CameraSpec = CameraSpec()
    move_time: float = 0.0
    station: StationSpec | None = None
    trays: Mapping[str, tuple[tuple[float, ...], ...]] = field(default_factory=dict)
    has_arm: bool = True

    @property
    def furnishings(self) -> list[tuple[float, ...]]:
        """The places of the station and of the trays' slots."""
        places = [self.station.at] if self.station else []
        for tray in self.trays.values():
            places += tray
        return places


def load_world(path: Path, domain: Domain | None = None) -> World:
    """Read and check the file of a world with `towers`, with its own domain unless given another."""
    return read_world(load_document(path), path, domain)


def read_world(document: Entry, path: Path, domain: Domain | None) -> World:
    fields = document.fields(BLOCKS_KEYS, required=["towers"])
    names = _BlockNames()
    towers = tuple(_tower(tower, names) for tower in fields["towers"].items())
    if len(towers) > len(SPOTS):
        raise fields["towers"].error(f"the table has room for {len(SPOTS)} towers")
    holding = names.declare(fields["holding"]) if "holding" in fields else None
    mission = read_mission(fields, path.parent, domain)
    world = World(mission, _blocks(fields, names, towers), towers, holding)
    world = _furnished(world, fields, names)
    _check_goal(world, fields)
    if "noise" in fields:
        world = replace(world, noise=fields["noise"].number(0, 0.05))
    if "seed" in fields:
        world = replace(world, seed=fields["seed"].integer(0, MAX_SEED))
    if "camera" in fields:
        world = replace(world, camera=_camera(fields["camera"]))
    if "move_time" in fields:
        world = replace(world, move_time=fields["move_time"].number(0, 600))
    if "disturbances" in fields:
        for entry in fields["disturbances"].items():
            world = _disturbed(world, entry, names)
    return world


class _BlockNames:
    """The blocks' names as first spelled, by their folded form."""

    def __init__(self) -> None:
        self.spelled: dict[str, str] = {}

    def declare(self, entry: Entry) -> str:
        name = entry.text()
        if not _NAME.fullmatch(name):
            raise entry.expected("a block's name: one word, with commas between names")
        if fold(name) in (TABLE, HAND, NOTHING, *SPOTS):
            raise entry.error(f"the name '{name}' is taken by the simulator")
        if fold(name) in self.spelled:
            raise entry.error(f"the block '{name}' appears twice")
        self.spelled[fold(name)] = name
        return name

    def find(self, entry: Entry) -> str:
        return self.spelled[entry.choice("block", self.spelled)]


def _furnished(world: World, fields: Mapping[str, Entry], names: _BlockNames) -> World:
    """The world with its station and its trays."""
    if "station" in fields:
        keys = fields["station"].fields(["at", "seconds"], required=["at", "seconds"])
        spec = StationSpec(keys["at"].numbers(2, -1, 1), keys["seconds"].number(0, 3600))
        world = replace(world, station=spec)
    if "trays" in fields:
        world = replace(world, trays=_trays(fields["trays"]))
    if "station" in fields:
        _check_names_free(fields["station"], [STATION], names)
    if "trays" in fields:
        _check_names_free(fields["trays"], [slot.name for slot in slots(world.trays)], names)
    return world


def _trays(entry: Entry) -> dict[str, tuple[tuple[float, ...], ...]]:
    trays = {}
    for name, places in entry.pairs():
        if not _NAME.fullmatch(name.text()):
            raise name.expected("a tray's name: one word")
        trays[name.text()] = tuple(place.numbers(2, -1, 1) for place in places.items())
    return trays


def _check_names_free(entry: Entry, wanted: list[str], names: _BlockNames) -> None:
    twice = {fold(name) for name in wanted} & {*names.spelled, *SPOTS}
    if twice:
        raise entry.error(f"the name '{min(twice)}' is a block's or a spot's too")


def _tower(entry: Entry, names: _BlockNames) -> tuple[str, ...]:
    if not entry.is_list or not 1 <= len(entry.items()) <= MAX_TOWER:
        raise entry.expected(f"a list of 1 to {MAX_TOWER} blocks, as in towers: [[a, b], [c]]")
    return tuple(map(names.declare, entry.items()))


def _blocks(
    fields: Mapping[str, Entry], names: _BlockNames, towers: tuple[tuple[str, ...], ...]
) -> dict[str, Block]:
    colours = zip(sorted(names.spelled.values()), cycle(COLOURS))
    blocks = {name: Block(name, colour) for name, colour in colours}
    if "every_block" in fields:
        common = fields["every_block"].fields(["colour", *_LIMITS])
        blocks = {name: _described(block, common) for name, block in blocks.items()}
    if "blocks" not in fields:
        return blocks
    for key, entry in fields["blocks"].pairs():
        name = names.find(key)
        own = entry.fields(["colour", "at", *_LIMITS])
        blocks[name] = _described(blocks[name], own)
        if "at" in own:
            at = own["at"].numbers(2, -1, 1)
            if all(tower[0] != name for tower in towers):
                raise own["at"].error("only the bottom block of a tower can be given a place")
            if _is_taken(at, blocks):
                raise own["at"].error("this place is taken by the arm's base or by another tower")
            blocks[name] = replace(blocks[name], at=at)
    return blocks


def _is_taken(place: tuple[float, ...], blocks: Mapping[str, Block]) -> bool:
    if math.hypot(*place) < _BASE_RADIUS:
        return True
    return any(math.dist(block.at, place) < _TOWER_GAP for block in blocks.values() if block.at)


def _described(block: Block, fields: Mapping[str, Entry]) -> Block:
    """The block with the properties that some fields give it."""
    changes: dict[str, Any] = {
        key: _span(fields[key], *_LIMITS[key]) for key in _LIMITS if key in fields
    }
    if "colour" in fields:
        changes["colour"] = fields["colour"].choice("colour", COLOURS)
    return replace(block, **changes)


def _span(entry: Entry, least: float, most: float) -> Span:
    ends = entry.numbers(2, least, most) if entry.is_list else [entry.number(least, most)]
    return min(ends), max(ends)


def _disturbed(world: World, entry: Entry, names: _BlockNames) -> World:
    """The world with one more disturbance."""
    keys = entry.fields(["knock", "swap", "look_away", "once_on", "after", "speed"])
    if "knock" in keys:
        return replace(world, knocks=(*world.knocks, _knock(entry, names)))
    if "swap" in keys:
        return replace(world, swaps=(*world.swaps, _swap(entry, names, world.swaps)))
    if "look_away" in keys:
        return replace(world, looks_away=(*world.looks_away, _look_away(entry)))
    raise entry.error("a disturbance needs one of the keys knock, swap and look_away")


def _swap(entry: Entry, names: _BlockNames, earlier: tuple[Swap, ...]) -> Swap:
    fields = entry.fields(["swap", "after", "speed"])
    block = names.find(fields["swap"])
    other = f"other-{block}"
    if fold(other) in names.spelled:
        raise entry.error(f"the block that replaces '{block}' is called '{other}', which is taken")
    if any(swap.block == block for swap in earlier):
        raise entry.error(f"the block '{block}' can be swapped only once")
    speed = fields["speed"].number(0.1, 5) if "speed" in fields else 0.7
    return Swap(block, other, _delay(fields), speed)


def _look_away(entry: Entry) -> LookAway:
    fields = entry.fields(["look_away", "after"])
    return LookAway(fields["look_away"].number(least=0), _delay(fields))


def _delay(fields: Mapping[str, Entry]) -> float:
    return fields["after"].number(least=0) if "after" in fields else 1.0


def _knock(entry: Entry, names: _BlockNames) -> Knock:
    fields = entry.fields(["knock", "once_on", "after", "speed"], required=["knock"])
    return Knock(
        names.find(fields["knock"]),
        names.find(fields["once_on"]) if "once_on" in fields else None,
        _delay(fields),
        fields["speed"].number(0, 5) if "speed" in fields else 0.7,
    )


def _camera(entry: Entry) -> CameraSpec:
    if not entry.is_mapping:
        return CameraSpec(entry.choice("camera position", CAMERA_POSITIONS))
    fields = entry.fields(["position", "split", *_CAMERA_LIMITS])
    changes: dict[str, Any] = {
        key: fields[key].number(*span) for key, span in _CAMERA_LIMITS.items() if key in fields
    }
    if "position" in fields:
        changes["position"] = fields["position"].choice("camera position", CAMERA_POSITIONS)
    if "split" in fields:
        changes["split"] = fields["split"].flag()
    return CameraSpec(**changes)


def _check_goal(world: World, fields: Mapping[str, Entry]) -> None:
    """Refuse a goal about an object that is not there, since it could never be reached."""
    mission = world.mission
    if mission.task is None:
        return
    blocks = [fold(name) for name in world.blocks]
    known = {*blocks, *SPOTS, TABLE, HAND, *COLOURS, STATION, *map(fold, world.trays)}
    known.update(fold(slot.name) for slot in slots(world.trays))
    known.update(mission.domain.constants)
    for _, row in mission.facts:
        known.update(row)
    absent = mission.task.goal_names - known
    if absent:
        raise fields["goal"].error(unknown("block", min(absent), blocks))
