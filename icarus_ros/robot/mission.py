"""The part of a YAML file that is meant for the agent: its domain, task and parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from icarus_ros.cognition.settings import Settings, read_settings
from icarus_ros.language.domain import load_domain
from icarus_ros.language.model import Domain, Fact
from icarus_ros.language.task import TASK_KEYS, Task, read_facts, read_task
from icarus_ros.language.text import fold
from icarus_ros.language.yaml_reader import Entry
from icarus_ros.shipped import find_domain

MISSION_KEYS = ("domain", "parameters", "facts", *TASK_KEYS)
DEFAULT_DOMAIN = "blocks"
MAX_SEED = 2**31 - 1

_ASKING_KEYS = ("goal", "intention", "skills", "rewards")
"""A file gives a task only if one of these has a value."""


@dataclass(frozen=True)
class Mission:
    """A domain and parameters, and a task if the file gives one.

    `given` names the parameters that the file sets.
    """

    domain: Domain
    task: Task | None
    settings: Settings
    given: frozenset[str] = frozenset()
    facts: Mapping[Fact, bool] = field(default_factory=dict)


def domain_path(fields: Mapping[str, Entry], folder: Path) -> Path:
    """The domain that a file in `folder` names, or the default one."""
    named = fields.get("domain")
    if named is None:
        return find_domain(DEFAULT_DOMAIN)
    return find_domain(named.text(), folder, named.place)


def read_mission(
    fields: Mapping[str, Entry], folder: Path, domain: Domain | None = None
) -> Mission:
    """Read the `MISSION_KEYS` of a file in `folder`, with its own domain unless given another."""
    domain = domain or load_domain(domain_path(fields, folder))
    asked = any(key in fields and fields[key].node.value for key in _ASKING_KEYS)
    task = read_task(fields, domain)
    settings = Settings()
    given: frozenset[str] = frozenset()
    if "parameters" in fields:
        settings = read_settings(fields["parameters"], settings)
        given = frozenset(fold(key.text()) for key, _ in fields["parameters"].pairs())
    fact_entries = fields["facts"].items() if "facts" in fields else []
    facts = read_facts([(entry.text(), entry.text_place) for entry in fact_entries], domain)
    return Mission(domain, task if asked else None, settings, given, facts)
