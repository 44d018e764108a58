"""Figures, their spread and their verdicts."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Target(NamedTuple):
    low: float = 0.0
    high: float = math.inf

    def __str__(self) -> str:
        return f"at least {self.low:g}" if self.low else f"at most {self.high:g}"

    def verdict(self, low: float, high: float) -> str:
        """Judge a figure that is known to lie from `low` to `high`."""
        if self.low <= low and high <= self.high:
            return "met"
        return "missed" if high < self.low or low > self.high else "undecided"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def spread(values: Sequence[float]) -> dict[str, Any]:
    median = statistics.median(values)
    return {"median": median, "min": min(values), "max": max(values), "values": list(values)}


def describe(figure: dict[str, Any]) -> str:
    extent = f" ({number(figure['min'])} to {number(figure['max'])})" if len(figure["values"]) > 1 else ""
    return number(figure["median"]) + extent


def ratios(above: Sequence[float], below: Sequence[float]) -> list[float]:
    """Divide repeat by repeat, since the two sides of a repeat ran under the same load."""
    return [a / b for a, b in zip(above, below, strict=True)]


def geometric_means(per_map: Iterable[Sequence[float]]) -> list[float]:
    return [statistics.geometric_mean(repeat) for repeat in zip(*per_map, strict=True)]


@dataclass
class Result:
    rows: list[dict[str, Any]] = field(default_factory=list)
    details: dict[str, dict[str, Any]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    peers: dict[str, str] = field(default_factory=dict)  # their versions

    def judge(self, label: str, target: Target, values: Sequence[float], unjudged: str = "") -> None:
        """Add a row whose median meets or misses the target, unless `unjudged` says why it does neither."""
        figure = spread(values)
        verdict = unjudged or target.verdict(figure["median"], figure["median"])
        self.row(label, target, describe(figure), verdict, **figure)

    def row(self, label: str, target: Target, measured: str, verdict: str, **figure: Any) -> None:
        cells = {"measure": label, "target": str(target), "measured": measured, "verdict": verdict}
        self.rows.append(cells | figure)

    def detail(self, label: str, values: Sequence[float], scale: float = 1.0) -> None:
        self.details[label] = spread([scale * value for value in values])

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def as_json(self) -> dict[str, Any]:
        return dict(vars(self))
