"""Findings as the lines that the user reads."""

from collections import Counter
from collections.abc import Iterator, Sequence

from icarus_ros.doctor.finding import Finding, Verdict

_WIDTH = max(len(verdict.value) for verdict in Verdict)


def report(findings: Sequence[Finding]) -> Iterator[str]:
    """A line for each finding, with what to do under it, and a summary. A run of one remedy has it once."""
    for index, finding in enumerate(findings):
        yield _line(finding.verdict.value, f"{finding.thing}: {finding.words}")
        following = findings[index + 1].remedy if index + 1 < len(findings) else ""
        if finding.remedy and finding.remedy != following:
            yield _line("", f"-> {finding.remedy}")
    yield ""
    yield _summary(Counter(finding.verdict for finding in findings))


def _line(label: str, text: str) -> str:
    """Frames and classes come from other programs, and may have any characters."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    return f"{label:{_WIDTH}}  {printable}"


def _summary(counts: Counter[Verdict]) -> str:
    if counts.keys() <= {Verdict.OK}:
        return "no faults"
    faults = counts[Verdict.FAULT]
    parts = [{0: "no fault", 1: "1 fault"}.get(faults, f"{faults} faults")]
    if counts[Verdict.AWAITED]:
        parts.append(f"{counts[Verdict.AWAITED]} too soon to tell")
    if counts[Verdict.UNCHECKED]:
        parts.append(f"{counts[Verdict.UNCHECKED]} not checked")
    return "; ".join(parts)
