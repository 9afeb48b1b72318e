"""What `icarus test` has to say of each world, as text and as JUnit XML."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from icarus_ros.errors import Place, refuse
from icarus_ros.testing.hunting import Catch
from icarus_ros.testing.referee import Breach
from icarus_ros.testing.trial import TrialResult

SHOWN_LINES = 40
_NOT_IN_XML = re.compile("[^\t\n\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


@dataclass
class WorldReport:
    """A world's `status`, which is PASS, FAIL or ERROR, one line about it, and any `details`."""

    path: Path
    status: str
    summary: str
    details: list[str] = field(default_factory=list)
    seconds: float = 0.0
    """On the wall's clock."""

    def __str__(self) -> str:
        lines = [f"{self.status:5} {self.path}: {self.summary}"]
        return "\n".join([*lines, *(f"      {line}" for line in self.details)])


def passed(path: Path, plain: TrialResult, variations: int, singles: int) -> WorldReport:
    noun = "attempt" if plain.attempts == 1 else "attempts"
    summary = f"{plain.result} after {plain.attempts} {noun} and {plain.seconds:.1f} s"
    notes = [f"note: the event {text} never happened" for text in plain.unused_events]
    if singles and variations:
        summary += f"; it survived {singles:,} single faults"
    elif singles:
        notes.append("note: `survives` is checked only with --faults")
    if variations:
        summary += f"; no rule was broken in {variations:,} with faults"
    return WorldReport(path, "PASS", summary, notes)


def failed(path: Path, plain: TrialResult) -> WorldReport:
    first, *others = [plain.breach, *plain.unmet] if plain.breach else plain.unmet
    return WorldReport(path, "FAIL", str(first), [*map(str, others), *_story(plain, first)])


def caught(path: Path, catch: Catch, seed: int) -> WorldReport:
    breach = catch.trial.breach
    assert breach
    where = (
        "with one fault" if catch.number is None else f"in variation {catch.number} of seed {seed}"
    )
    details = [
        f"found {where}. To see it again, add to the world's events:",
        "events:",
        *(f"  - {fault}" for fault in catch.faults),
        *_story(catch.trial, breach),
    ]
    return WorldReport(path, "FAIL", str(breach), details)


def write_junit(reports: Sequence[WorldReport], path: Path) -> None:
    statuses = [report.status for report in reports]
    counts = {
        "tests": str(len(reports)),
        "failures": str(statuses.count("FAIL")),
        "errors": str(statuses.count("ERROR")),
        "time": f"{sum(report.seconds for report in reports):.3f}",
    }
    root = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(root, "testsuite", counts, name="icarus test")
    for report in reports:
        name = _for_xml(str(report.path))
        case = ElementTree.SubElement(
            suite,
            "testcase",
            classname="icarus",
            name=name,
            file=name,
            time=f"{report.seconds:.3f}",
        )
        if report.status != "PASS":
            tag = "failure" if report.status == "FAIL" else "error"
            problem = ElementTree.SubElement(case, tag, message=_for_xml(report.summary))
            problem.text = _for_xml("\n".join([report.summary, *report.details]))
    ElementTree.indent(root)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        ElementTree.ElementTree(root).write(path, encoding="utf-8", xml_declaration=True)
    except OSError as error:
        raise refuse(Place(str(path)), f"cannot write here: {error.strerror}") from None


def _story(trial: TrialResult, breach: Breach) -> list[str]:
    lines = [f"[{time:6.1f}] {line}" for time, line in trial.story if time <= breach.time]
    if len(lines) > SHOWN_LINES:
        left_out = len(lines) - SHOWN_LINES
        lines[:left_out] = [f"({left_out} earlier lines; `icarus run` shows them all)"]
    return lines


def _for_xml(text: str) -> str:
    return _NOT_IN_XML.sub("?", text)
