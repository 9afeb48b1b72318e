"""What an agent starts out remembering: what its last run left, or else the facts that it was given."""

from collections.abc import Callable, Mapping
from pathlib import Path

from icarus_ros.cognition.attempts import Attempt
from icarus_ros.cognition.cycle import Cycle, Tell
from icarus_ros.language.model import Domain, Fact, Literal
from icarus_ros.learning.memory_file import MemoryFile

_SHOWN = 30


class Recall:
    """With no `path`, nothing is kept, nor in a dry run. `say` and `warn` are the log."""

    def __init__(
        self,
        path: Path | None,
        forget: bool,
        dry_run: bool,
        say: Callable[[str], object],
        warn: Callable[[str], object],
    ) -> None:
        self._file = MemoryFile(path, warn) if path else None
        self._forget, self._say, self._warn = forget, say, warn
        self._dry_run = dry_run
        left = self._file.recalled if self._file else None
        self.unknown: tuple[Attempt, ...] = left.in_flight if left else ()
        """The attempts that the last run never saw the end of."""
        self.recovered = (*left.ended, *left.in_flight) if left else ()
        self.pending = True
        for attempt in self.unknown:
            warn(f"{attempt.step} is lost: {attempt.reason}")

    def begin(self, domain: Domain, given: Mapping[Fact, bool], world: str, now: float) -> Tell:
        """The request that sets up memory. `world` is empty for the real one."""
        self.pending, file = False, self._file
        stored = file.facts_of(world, now) if file else None
        kept = None if self._forget or (not stored and not domain.remembered) else stored
        if file and file.taken and domain.remembered:
            self._warn(f"another agent is using {file.path}, so this one's memory is not kept")
        elif file and kept is not None:
            texts = sorted(str(Literal(*fact)) for fact in kept)
            listed = " ".join(texts[:_SHOWN]) + " ..." * (len(texts) > _SHOWN) or "nothing"
            self._say(f"remembering {listed} from {file.path}; the parameter forget starts afresh")
        known = file.recalled.concepts if file and kept is not None else ()
        if file:
            file.know(domain.remembered)
        new = {fact: holds for fact, holds in given.items() if fact[0] not in known}
        return Tell(dict.fromkeys(sorted(kept or ()), True) | new)

    def keep(self, cycle: Cycle) -> None:
        if self._file and not self._dry_run:
            self._file.keep(cycle)

    def close(self) -> None:
        if self._file:
            self._file.close()
