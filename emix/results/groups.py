"""A results table, sorted into the groups of runs that may be pooled."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import TypeVar

import numpy as np

from emix.results.names import BACKEND_LABELS, WIN_RATE, label_of
from emix.stats.curves import Curve, Floats, area_score, cut, final_score
from emix.training.record import PROTOCOL_MARK

IDENTITY = ["backend", "protocol", "version", "task", "algorithm"]
Key = TypeVar("Key")


@dataclass(frozen=True, order=True)
class Scope:
    """Where runs were made. Nothing is pooled or compared across scopes."""

    backend: str
    protocol: str
    version: str = ""  # set only where it tells two scopes apart

    @property
    def label(self) -> str:
        version = f" version {self.version}" if self.version else ""
        return f"{BACKEND_LABELS.get(self.backend, self.backend)}{version}, {self.protocol} protocol"


@dataclass(frozen=True)
class Run:
    seed: int
    curves: dict[str, Curve]


@dataclass(frozen=True)
class Absence:
    """A run that has no score, and why."""

    seed: int
    status: str
    reason: str


@dataclass(eq=False)
class Group:
    """The seeds of one algorithm on one task. `runs` is empty if none of them can be scored."""

    scope: Scope
    version: str
    task: str
    algorithm: str
    base: str
    changes: dict[str, str]
    metric: str
    runs: list[Run] = field(default_factory=list)
    absent: list[Absence] = field(default_factory=list)
    rank: int = 0  # the algorithm's place in every list, and so its colour
    page: str = ""  # for a variant that is shown on a page of its own, and not beside the others
    fidelity: str = ""  # a warning, where the simulated map is not shown to play as the game does
    # From the study's manifest
    settings: dict[str, object] = field(default_factory=dict)
    cpu_seconds: float | None = None  # of a mean run
    looks: int = 1  # how often a question may have looked at these runs before it stopped adding seeds
    _scores: dict[int, Floats] = field(default_factory=dict, init=False, repr=False)

    @property
    def label(self) -> str:
        return label_of(self.algorithm)

    @property
    def env_version(self) -> str:
        return self.version.partition(PROTOCOL_MARK)[0]

    @property
    def identity(self) -> tuple[str, ...]:
        """What tells it from the others in a table, under the headings of `IDENTITY`."""
        return self.scope.backend, self.scope.protocol, self.version, self.task, self.algorithm

    @property
    def scale(self) -> float:
        """Win rates are stored as shares and shown as percentages."""
        return 100.0 if self.metric == WIN_RATE else 1.0

    @property
    def bounds(self) -> tuple[float, float]:
        return (0.0, 100.0) if self.metric == WIN_RATE else (-inf, inf)

    @property
    def lead_bounds(self) -> tuple[float, float]:
        least, most = self.bounds
        return least - most, most - least

    @property
    def unit(self) -> str:
        return "win rate, %" if self.metric == WIN_RATE else "return"

    @property
    def lead_unit(self) -> str:
        return "points of win rate" if self.metric == WIN_RATE else "units of return"

    @property
    def diverged(self) -> list[int]:
        """The seeds that ended without a score through the algorithm's own fault."""
        return [run.seed for run in self.absent if run.status == "diverged"]

    def floor_of(self, seeds: Collection[int] | None = None) -> float:
        """Return what a run that fails would score: no wins, or the lowest return that these seeds had."""
        if self.metric == WIN_RATE:
            return 0.0
        runs = [run for run in self.runs if seeds is None or run.seed in seeds] or self.runs
        return min(float(run.curves[self.metric].values.min()) for run in runs)

    @cached_property
    def steps(self) -> int:
        """The last step that every run reached."""
        return min((int(curve.steps[-1]) for curve in self.curves()), default=0)

    @property
    def scores(self) -> Floats:
        return self.scores_at(self.steps)

    def scores_at(self, horizon: int) -> Floats:
        """Return each run's final score as if training had ended at `horizon`."""
        if horizon not in self._scores:
            self._scores[horizon] = np.array([final_score(cut(curve, horizon)) for curve in self.curves()])
        return self._scores[horizon]

    def scores_by_seed(self, horizon: int) -> dict[int, float]:
        return {run.seed: score for run, score in zip(self.runs, self.scores_at(horizon), strict=True)}

    def areas_at(self, horizon: int) -> Floats:
        return np.array([area_score(cut(curve, horizon)) for curve in self.curves()])

    def curves(self, metric: str | None = None) -> list[Curve]:
        """Return the curves of the runs that logged `metric`, by default the one that is scored."""
        name = metric or self.metric
        return [run.curves[name] for run in self.runs if name in run.curves]


def scored(groups: Iterable[Group]) -> list[Group]:
    return [group for group in groups if group.runs]


def common_steps(groups: Sequence[Group]) -> int | None:
    """Return the last step that all runs of all groups span, or None if there is none."""
    if not groups or not all(group.runs for group in groups):
        return None
    horizon = min(group.steps for group in groups)
    spanned = all(curve.steps[0] <= horizon for group in groups for curve in group.curves())
    return horizon if spanned else None


def split(groups: Iterable[Group], key: Callable[[Group], Key]) -> dict[Key, list[Group]]:
    """Sort groups into lists by their key, keeping their order."""
    lists: dict[Key, list[Group]] = {}
    for group in groups:
        lists.setdefault(key(group), []).append(group)
    return lists


def by_scope(groups: Iterable[Group]) -> dict[Scope, list[Group]]:
    return split(groups, lambda group: group.scope)


def by_task(groups: Iterable[Group]) -> dict[str, list[Group]]:
    return split(groups, lambda group: group.task)


def comparable(groups: Iterable[Group], each_task: bool = False) -> list[list[Group]]:
    """Split into lists that may share a table or a figure: of one scope and metric, and perhaps one task."""
    return list(split(groups, lambda group: (group.scope, group.metric, each_task and group.task)).values())


def by_algorithm(groups: Iterable[Group]) -> dict[str, list[Group]]:
    return split(sorted(groups, key=lambda group: group.rank), lambda group: group.algorithm)


def plain(groups: Iterable[Group], base: str) -> dict[str, Group]:
    """Return, by task, the groups of one scope that ran `base` with no setting changed."""
    chosen = [group for group in groups if group.base == base and not group.changes and group.runs]
    # Of two labels for the same runs, the algorithm's own name comes last and stays.
    return {group.task: group for group in sorted(chosen, key=lambda group: group.algorithm == base)}
