"""One run as a reader of logs found it, and what the user says about such runs."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emix.errors import EmixError
from emix.results.changes import settings_that_matter
from emix.results.columns import OPTIONAL, RUN
from emix.results.importing.numbers import MAX_WHOLE, from_percent
from emix.results.rows import Rows, categorical, constant
from emix.results.spelling import is_rate, tidy


@dataclass(frozen=True)
class Hints:
    """What the user says about their logs."""

    labels: Mapping[str, str] = field(default_factory=dict)  # column: its text for every row
    defaults: Mapping[str, str] = field(default_factory=dict)  # the same, where the logs give none
    percent: bool = False  # win rates run from 0 to 100
    decimal: str | None = None
    headings: Mapping[str, str] = field(default_factory=dict)  # column: what a CSV file calls it
    step_interval: int | None = None  # between the values of a file that holds no steps
    first_step: int = 0


@dataclass
class LoggedRun:
    """One run from logs that are not a table."""

    origin: str
    labels: dict[str, Any]  # the columns that hold for the whole run
    curves: dict[str, dict[int, float]]  # metric: step: value
    settings: dict[str, Any] = field(default_factory=dict)

    def settle(self, hints: Hints) -> "LoggedRun":
        """Apply the hints, and give each name its one spelling."""
        given = {column: label for column, label in hints.labels.items() if column != "metric"}
        labels = {**dict.fromkeys(OPTIONAL, ""), **hints.defaults, **self.labels, **given}
        if lacking := [column for column in RUN if column not in labels]:
            raise EmixError(f"{self.origin} names no {lacking[0]}. Give it with --{lacking[0]}.")
        curves: dict[str, dict[int, float]] = {}
        try:
            names = {column: tidy(column, labels[column]) for column in (*RUN, *OPTIONAL) if column != "seed"}
            for name, curve in self.curves.items():
                metric = tidy("metric", name)
                if metric in curves:
                    raise EmixError(f"two metrics both stand for {metric}. Rename {name!r}.")
                in_percent = hints.percent and is_rate(metric)
                curves[metric] = {step: from_percent(v) for step, v in curve.items()} if in_percent else curve
            seed = checked_whole("seed", labels["seed"])
        except EmixError as error:
            raise EmixError(f"{self.origin}: {error}") from None
        names["base"] = names["base"] or names["algorithm"]
        return LoggedRun(self.origin, {**names, "seed": seed}, curves, self.settings)

    @property
    def last_step(self) -> int:
        return max((max(curve) for curve in self.curves.values() if curve), default=0)

    def rows(self) -> Rows:
        lengths = [len(curve) for curve in self.curves.values()]
        rows = sum(lengths)
        columns = {column: constant(label, rows) for column, label in self.labels.items()}
        # Only a run's first row holds its settings, which are long.
        columns["run_settings"] = categorical(
            [settings_that_matter(self.settings), ""], np.arange(rows).clip(max=1)
        )
        columns["metric"] = categorical(list(self.curves), np.repeat(np.arange(len(lengths)), lengths))
        columns["step"] = np.array([step for curve in self.curves.values() for step in curve], np.int64)
        columns["value"] = np.array([v for curve in self.curves.values() for v in curve.values()], np.float64)
        return Rows(columns, np.zeros(rows, np.int32), lambda _: self.origin, bool(self.settings))


def checked_whole(what: str, number: object) -> int:
    if isinstance(number, str) and number.isdecimal() and len(number) < 20:
        number = int(number)
    if (
        isinstance(number, bool)
        or not isinstance(number, int | float)
        or not 0 <= number <= MAX_WHOLE
        or number % 1
    ):
        raise EmixError(f"the {what} should be a whole number from 0, not {str(number)[:40]!r}.")
    return int(number)


def finite(value: object) -> float | None:
    if isinstance(value, dict):  # a NumPy scalar, as Sacred stores it
        value = value.get("value")
    # NaN fails the comparison.
    return float(value) if isinstance(value, int | float) and abs(value) <= sys.float_info.max else None
