"""Saved measures as text."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from benchmarks.speed.results import describe

COLUMNS = ("measure", "target", "measured", "verdict")


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def render(measures: Mapping[str, Any], detailed: Collection[str]) -> str:
    """Return the figures behind the measures in `detailed`, and then the table of all."""
    lines = []
    for name, measure in measures.items():
        if name in detailed:
            made = measure["made_with"]
            lines.append(f"{name}: {made['cpu']}, commit {made['commit'] or 'unknown'}, {made['date']}")
            lines += aligned([(label, describe(each)) for label, each in measure["details"].items()], "  ")
            lines.append("")
    rows = [[row[column] for column in COLUMNS] for measure in measures.values() for row in measure["rows"]]
    lines += aligned([("Measure (simulator)", "Target", "Median (min to max)", "Verdict"), *rows])
    notes = [f"{name}: {note}" for name, measure in measures.items() for note in measure["notes"]]
    return "\n".join([*lines, "", *notes]).rstrip()
