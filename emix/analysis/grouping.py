"""Read a results table once, into groups of runs. Every run ends up either scored or named as absent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from emix.analysis import names
from emix.analysis.results import Absence, Group, Run, Scope
from emix.analysis.scores import Curve
from emix.errors import unknown_name
from emix.tables.columns import RUN
from emix.tables.manifest import RunEntry
from emix.tables.names import tidy

# Far beyond any return, and small enough that its square is finite.
MAX_SCORE = 1e100


class RunKey(NamedTuple):
    backend: str
    protocol: str
    version: str
    task: str
    algorithm: str
    base: str
    changes: str
    seed: int
    status: str

    @property
    def arena(self) -> tuple[str, str, str]:
        """The runs that share this are scored by one metric."""
        return self.backend, self.protocol, self.task


def group_runs(table: pd.DataFrame, planned: Sequence[RunEntry] = ()) -> list[Group]:
    """Return the table's groups by scope, task and algorithm. `planned` adds the runs that have no rows."""
    found = dict(_split(table))
    won = {
        key.arena
        for key, curves in found.items()
        if names.WIN_RATE in curves and not names.is_grid_task(key.task)
    }
    lost = _not_in_table(planned, list(found))
    scopes = _scopes([*found, *lost], won)
    groups: dict[tuple[object, ...], Group] = {}

    def group_of(key: RunKey) -> Group:
        if key[:7] not in groups:
            metric = names.WIN_RATE if key.arena in won else names.RETURN
            changes = names.parse_changes(key.changes)
            groups[key[:7]] = Group(
                scopes[key[:3]], key.version, key.task, key.algorithm, key.base, changes, metric
            )
        return groups[key[:7]]

    for key in sorted(found, key=lambda key: key.seed):
        _admit(group_of(key), key, found[key])
    for key, reason in lost.items():
        group_of(key).absent.append(Absence(key.seed, key.status, reason))
    for group in groups.values():
        _drop_late_starters(group)
    return _ordered(list(groups.values()))


def check_baseline(baseline: str, groups: Sequence[Group]) -> None:
    algorithms = sorted({group.algorithm for group in groups})
    if algorithms and baseline not in algorithms:
        raise unknown_name("baseline", baseline, algorithms)


def _split(table: pd.DataFrame) -> Iterator[tuple[RunKey, dict[str, Curve]]]:
    """Yield each run with the curves that the reports use."""
    metric_codes, metrics = pd.factorize(table["metric"])
    scored = (names.WIN_RATE, names.RETURN, names.TRAIN_WIN_RATE)
    used = np.array([metric in scored or metric.startswith("surprise/") for metric in metrics], dtype=bool)
    metric_names = list(metrics)
    steps, values = table["step"].to_numpy(), table["value"].to_numpy()
    for key, rows in table.groupby(list(RunKey._fields), observed=True, sort=False).indices.items():
        rows = rows[used[metric_codes[rows]]]
        rows = rows[np.lexsort((steps[rows], metric_codes[rows]))]
        parts = np.split(rows, np.flatnonzero(np.diff(metric_codes[rows])) + 1) if len(rows) else []
        curves = {metric_names[metric_codes[part[0]]]: Curve(steps[part], values[part]) for part in parts}
        run = RunKey(*key)
        yield run._replace(seed=int(run.seed)), curves


def _admit(group: Group, key: RunKey, curves: dict[str, Curve]) -> None:
    if key.status != "finished":
        last = max((int(curve.steps[-1]) for curve in curves.values()), default=0)
        group.absent.append(Absence(key.seed, key.status, f"its log ends at step {last:,}"))
    elif group.metric not in curves:
        group.absent.append(Absence(key.seed, "not evaluated", f"it has no {group.metric} rows"))
    elif not (np.abs(curves[group.metric].values) < MAX_SCORE).all():
        group.absent.append(Absence(key.seed, "diverged", f"its {group.metric} is not finite"))
    else:
        group.runs.append(Run(key.seed, curves))


def _drop_late_starters(group: Group) -> None:
    """A run first evaluated after another has ended has no value at their common step."""
    horizon = group.steps
    for run in group.runs:
        if run.curves[group.metric].steps[0] > horizon:
            reason = f"it has no evaluation by step {horizon:,}, where another seed ends"
            group.absent.append(Absence(run.seed, "not comparable", reason))
    group.runs = [run for run in group.runs if run.curves[group.metric].steps[0] <= horizon]


def _not_in_table(planned: Sequence[RunEntry], found: Sequence[RunKey]) -> dict[RunKey, str]:
    """Return the planned runs that have no rows, each with its reason."""
    present = {(key.arena, key.algorithm, key.seed) for key in found}
    versions = {key.arena: key.version for key in found}
    lost = {}
    for run in planned:
        # The table's reader has put these names in one spelling.
        backend, protocol, task, algorithm = (tidy(column, getattr(run, column)) for column in RUN[:4])
        arena = backend, protocol, task
        if (arena, algorithm, run.seed) not in present:
            status = "missing" if run.status == "finished" else run.status
            where = backend, protocol, versions.get(arena, ""), task
            key = RunKey(*where, algorithm, run.base, run.changes, run.seed, status)
            lost[key] = run.reason or "it has no rows in the table"
    return lost


def _scopes(keys: Sequence[RunKey], won: set[tuple[str, str, str]]) -> dict[tuple[object, ...], Scope]:
    """Split a backend and protocol by version once any one environment appears in two versions.

    The battle simulator and each grid world number their versions separately, so one study holds several.
    """
    versions = defaultdict(set)
    for key in keys:
        if key.status not in ("missing", "failed"):
            family = "battle" if key.arena in won else "prey" if names.prey_count(key.task) else key.task
            versions[key.backend, key.protocol, family].add(key.version)
    mixed = {where[:2] for where, found in versions.items() if len(found) > 1}
    return {
        key[:3]: Scope(_source(key), key.protocol, (key.version or "unknown") if key[:2] in mixed else "")
        for key in keys
    }


def _source(key: RunKey) -> str:
    """A PettingZoo task trains under the backend sim, but its figures are not our simulator's."""
    return "pettingzoo" if key.version.startswith("pettingzoo-") else key.backend


def _ordered(groups: list[Group]) -> list[Group]:
    sharing = defaultdict(list)
    for group in groups:
        sharing[group.scope, group.task, group.algorithm].append(group)
    for namesakes in sharing.values():
        # One label for two sets of settings: keep them apart under longer names.
        for group in namesakes if len(namesakes) > 1 else ():
            if group.changes or group.base != group.algorithm:
                settings = "".join(f" {key}={value}" for key, value in group.changes.items())
                group.algorithm += f" ({group.base}{settings})"
    others = sorted((names.ROLES.index(group.role), group.algorithm) for group in groups)
    order = dict.fromkeys([*names.ALGORITHM_LABELS, *(algorithm for _, algorithm in others)])
    ranks = {algorithm: rank for rank, algorithm in enumerate(order)}
    for group in groups:
        group.rank = ranks[group.algorithm]
    return sorted(groups, key=lambda group: (group.scope, names.task_order(group.task), group.rank))
