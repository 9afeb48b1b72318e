"""The story of one run's tasks: which were given, taken up and refused, and how each ended."""

from collections.abc import Iterator

from icarus_ros.cognition.cycle import Result
from icarus_ros.cognition.recorded_decisions import Ended
from icarus_ros.errors import InputError
from icarus_ros.explanation.narration import account
from icarus_ros.language.model import Domain
from icarus_ros.language.task import make_task
from icarus_ros.replay.codec import Json
from icarus_ros.view.events import ENDING, INVALID, QUEUED, TASK, Event
from icarus_ros.view.heard_cycle import HeardCycle

_NOT_HEARD = "one whose beginning was not heard"


class TaskEvents:
    """Knows each open task by its id."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._maintained: set[str] = set()
        self._present = ""
        self._begun: set[str] = set()

    def text_of(self, task: str) -> str:
        return self._texts.get(task, _NOT_HEARD)

    @property
    def open_texts(self) -> list[str]:
        """The tasks that have not ended, but for the maintained ones, which never do."""
        return [text for task, text in self._texts.items() if task not in self._maintained]

    def join(self, checkpoint: Json, domain: Domain) -> None:
        """A checkpoint has the tasks that were given before it."""
        self._texts = {}
        for each in filter(None, [checkpoint["task"], *checkpoint["queue"]]):
            self._note(each["id"], each["task"], domain)

    def before_choice(self, cycle: HeardCycle, domain: Domain | None) -> Iterator[Event]:
        """A task that gives way to another ends before that begins."""
        task = cycle.message.task
        given = []
        for request in cycle.inputs["requests"]:
            match request:
                case ["assign", task_id, fields] if domain:
                    self._note(task_id, fields, domain)
                    given.append(task_id)
                case ["invalid", reason]:
                    yield Event(INVALID, "A task was refused", reason, wrong=True)
        for waiting in given:
            if waiting != task:
                yield Event(QUEUED, f"Queued: {self._texts[waiting]}", task=waiting)
        for ended in cycle.endings:
            if ended.task != task:
                yield self._ending(ended, is_last_to_run=not task and ended.task in self._begun)
        is_news = task != self._present or task in given or task not in self._begun
        if is_news and task in self._texts:
            yield Event(TASK, f"Task: {self._texts[task]}", self._why_now(cycle, given), task=task)
            self._begun.add(task)
        self._present = task

    def after_choice(self, cycle: HeardCycle) -> Iterator[Event]:
        for ended in cycle.endings:
            if ended.task == cycle.message.task:
                yield self._ending(ended, is_last_to_run=True)

    def forget_ended(self, cycle: HeardCycle) -> None:
        for ended in cycle.endings:
            self._texts.pop(ended.task, None)
            self._begun.discard(ended.task)
            self._maintained.discard(ended.task)

    def _note(self, task: str, fields: Json, domain: Domain) -> None:
        self._texts[task] = _in_words(fields, domain)
        if fields.get("maintain"):
            self._maintained.add(task)

    def _why_now(self, cycle: HeardCycle, given: list[str]) -> str:
        task = cycle.message.task
        if task in given:
            return ""
        if cycle.missed != 0 or task == self._present:
            return "it was under way by now"
        return "it goes on after a more urgent one" if task in self._begun else "its turn has come"

    def _ending(self, ended: Ended, is_last_to_run: bool) -> Event:
        """Format 1 has only the result."""
        good = ended.result is Result.SUCCEEDED
        wrong = ended.result is Result.FAILED
        outcome = ended.result.value if good or wrong else f"was {ended.result.value}"
        text = f"The task {outcome}"
        if not is_last_to_run:
            text = f"Another task {outcome}: {self.text_of(ended.task)}"
        reason = (
            "" if ended.attempts is None else account(ended.attempts, ended.seconds, ended.reason)
        )
        return Event(ENDING, text, reason, task=ended.task, wrong=wrong, good=good)


def _in_words(fields: Json, domain: Domain) -> str:
    """A task may have been read in a domain that was about to take over."""
    try:
        return str(make_task(domain, **fields))
    except InputError:
        return "one for another version of the domain"
