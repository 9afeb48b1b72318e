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


@dataclass(frozen=True)
class Mission:
    """A domain and parameters, and a task if the file gives one. `given` names those that it sets."""

    domain: Domain
    task: Task | None
    settings: Settings
    given: frozenset[str] = frozenset()
    facts: Mapping[Fact, bool] = field(default_factory=dict)


def domain_path(fields: Mapping[str, Entry], folder: Path) -> Path:
    """The domain that a file in `folder` names, or the default one."""
    named = fields.get("domain")
    return find_domain(named.text(), folder, named.place) if named else find_domain(DEFAULT_DOMAIN)


def read_mission(
    fields: Mapping[str, Entry], folder: Path, domain: Domain | None = None
) -> Mission:
    """Read the `MISSION_KEYS` of a file in `folder`, with its own domain unless given another."""
    domain = domain or load_domain(domain_path(fields, folder))
    asked = any(
        fields[key].node.value for key in fields.keys() & {"goal", "intention", "skills", "rewards"}
    )
    task = read_task(fields, domain)
    settings = (
        read_settings(fields["parameters"], Settings()) if "parameters" in fields else Settings()
    )
    facts = [(x.text(), x.text_place) for x in fields["facts"].items()] if "facts" in fields else []
    given = fields["parameters"].pairs() if "parameters" in fields else []
    return Mission(
        domain,
        task if asked else None,
        settings,
        frozenset(fold(key.text()) for key, _ in given),
        read_facts(facts, domain),
    )
