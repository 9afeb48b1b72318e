"""Tells one job from another, so that each has a memory of its own and keeps it through edits and moves."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from hashlib import sha256
from pathlib import Path

from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.text import read_text
from icarus_ros.language.value_facts import list_facts, subject_of
from icarus_ros.language.yaml_reader import MAX_YAML_BYTES


class Match(Enum):
    """Whether a stored memory belongs to a job. One that is `SIMILAR` does not, but the user is told."""

    SAME = "same"
    UNCLEAR = "unclear"
    SIMILAR = "similar"
    OTHER = "other"


@dataclass(frozen=True)
class RobotName:
    """Who does a job: an agent's name, its ROS domain id if it has one, and whether it is simulated."""

    name: str
    network: str = ""
    simulated: bool = False


@dataclass(frozen=True)
class Job:
    """A robot, the files that set it to work, and the facts that it first remembers.

    `files` are the real paths of the config or world, if there is one, and then of the domain. A domain
    that is given as text has none. `named` is the first of them before symbolic links are followed, and
    `contents` is a digest of them all. The rest are names in the domain, by which an edit is known.
    """

    robot: RobotName
    files: tuple[str, ...]
    named: str
    contents: str
    facts: frozenset[Fact]
    concepts: frozenset[str]
    skills: frozenset[str]
    actions: frozenset[str]
    denied: frozenset[Fact] = field(default=frozenset(), compare=False)
    """The facts that are given as `(not ...)`. They are not stored."""

    @property
    def key(self) -> str:
        """A short name that only this job has. Stored files depend on it, so it must never change."""
        robot = self.robot
        parts = [robot.name, robot.network, robot.simulated, self.files or self.contents]
        return _digest([*parts, sorted(self.facts)])[:12]

    def __str__(self) -> str:
        return self.files[0] if self.files else "a domain that was given as text"


def describe_job(
    robot: RobotName, domain: Domain, facts: Mapping[Fact, bool], config: Path | None = None
) -> Job:
    """The job of a domain, and of the `config` or world that names it."""
    paths = [str(config)] if config else []
    if os.path.isfile(domain.source):
        paths.append(domain.source)
    return Job(
        robot,
        files=tuple(map(os.path.realpath, paths)),
        named=os.path.abspath(paths[0]) if paths else "",
        contents=_digest([read_text(config, MAX_YAML_BYTES) if config else "", domain.text]),
        facts=frozenset(fact for fact, holds in facts.items() if holds),
        concepts=domain.remembered,
        skills=frozenset(domain.named_skills),
        actions=frozenset(action.name for action in domain.actions),
        denied=frozenset(fact for fact, holds in facts.items() if not holds),
    )


def match(old: Job, new: Job) -> Match:
    """Whether the job that stored a memory has become the `new` one."""
    if old.robot.name != new.robot.name or old.robot.simulated != new.robot.simulated:
        return Match.OTHER
    found = _match_work(old, new)
    if found is Match.SAME and old.robot.network != new.robot.network:
        return Match.UNCLEAR
    return found


def describe_edit(old: Job, new: Job) -> str:
    """What tells the job that stored a memory from the `new` one, in words."""
    edits = []
    if old.facts - new.facts:
        edits.append(f"the facts have lost {list_facts(old.facts - new.facts)}")
    if new.facts - old.facts:
        edits.append(f"the facts have gained {list_facts(new.facts - old.facts)}")
    if old.robot.network != new.robot.network:
        edits.append("ROS_DOMAIN_ID has changed")
    if old.files != new.files:
        edits.append("the files are at other paths")
    removed = (
        (old.concepts - new.concepts) | (old.skills - new.skills) | (old.actions - new.actions)
    )
    if removed:
        edits.append(f"the domain has lost {' '.join(sorted(removed))}")
    return ", and ".join(edits)


def _match_work(old: Job, new: Job) -> Match:
    """Compare two jobs' files, domains and facts, whoever does them."""
    by_facts = _match_facts(old, new)
    if new.files and old.files == new.files:
        has_config_and_domain = len(new.files) > 1
        if not has_config_and_domain:
            return by_facts
        # A config is its job whatever is edited, unless it looks as if another was written in its place.
        return Match.UNCLEAR if by_facts is Match.SIMILAR else Match.SAME
    if not _related(old, new):
        return Match.OTHER
    if by_facts is Match.SIMILAR:
        return Match.SIMILAR
    by_files = _match_elsewhere(old, new)
    return by_facts if by_files is Match.SAME else by_files


def _match_elsewhere(old: Job, new: Job) -> Match:
    """Compare two related jobs that do not have the same files."""
    if not old.files and not new.files:
        grown = old.concepts <= new.concepts and old.skills <= new.skills
        return Match.SAME if grown and old.actions <= new.actions else Match.UNCLEAR
    if not all(map(os.path.exists, old.files)):
        return Match.SAME if old.contents == new.contents else Match.UNCLEAR
    # A link that leads elsewhere, or a config that names another domain, may be a new release or a new job.
    if not old.files or old.named == new.named:
        return Match.UNCLEAR
    return Match.SIMILAR


def _related(old: Job, new: Job) -> bool:
    """Whether two jobs share a remembered concept, and also a skill or an action."""
    if old.concepts.isdisjoint(new.concepts):
        return False
    return bool(old.skills & new.skills or old.actions & new.actions)


def _match_facts(old: Job, new: Job) -> Match:
    """Compare the facts that two jobs start with, in the concepts that both domains have."""
    common_concepts = old.concepts & new.concepts
    before = {fact for fact in old.facts if fact[0] in common_concepts}
    now = {fact for fact in new.facts if fact[0] in common_concepts}
    # Facts are for a first start, so a later one needs none.
    if not now or before == now:
        return Match.SAME
    if before and _topics(before).isdisjoint(_topics(now)):
        return Match.SIMILAR
    return Match.UNCLEAR


def _topics(facts: set[Fact]) -> set[str]:
    """What some facts are about: their objects, or the concept of one that has none. No value counts."""
    subjects = map(subject_of, facts)
    return {topic for concept, objects in subjects for topic in objects or (concept,)}


def _digest(parts: list[object]) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()
