"""Opens a world file of either sort: blocks on a table, or scripted."""

from pathlib import Path

from icarus_ros.errors import Place, refuse
from icarus_ros.language.model import Domain
from icarus_ros.language.yaml_reader import load_document
from icarus_ros.sim.scripted.script import ScriptedWorld
from icarus_ros.sim.scripted.script_reader import SCRIPT_KEYS, is_scripted, read_scripted_world
from icarus_ros.sim.world import BLOCKS_KEYS, World, read_world

AnyWorld = World | ScriptedWorld


def load_any_world(path: Path, domain: Domain | None = None) -> AnyWorld:
    """Read and check a world file, with its own domain unless given another."""
    document = load_document(path)
    if is_scripted(document):
        return read_scripted_world(document, path, domain)
    # A misspelt key may have been meant for either sort.
    if "towers" not in document.fields([*BLOCKS_KEYS, *SCRIPT_KEYS]):
        raise document.error(
            "the key 'towers' is missing; a scripted world needs 'scene', 'actions' or 'facts' instead"
        )
    return read_world(document, path, domain)


def load_world_for_nodes(path: Path) -> World:
    """A world of facts alone is an empty table there, whose simulator gives the time."""
    world = load_any_world(path)
    if isinstance(world, World):
        return world
    if not world.only_facts:
        raise refuse(
            Place(str(path)),
            "a scripted world has no nodes; give it to `icarus run` or `icarus test`",
        )
    return World(world.mission, {}, (), has_arm=False)
