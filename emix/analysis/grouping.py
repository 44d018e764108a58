"""Read a results table once, into groups of runs. Every run ends up either scored or named as absent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emix.analysis import names
from emix.analysis.results import Absence, Group, Run, Scope
from emix.errors import unknown_name
from emix.tables import read_tables
from emix.tables.columns import COLUMNS, RUN
from emix.tables.manifest import Manifest, RunEntry, manifest_beside, table_in
from emix.tables.names import tidy
from emix.tables.scores import Curve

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

    @property
    def source(self) -> tuple[str, str, str]:
        return self.backend, self.protocol, self.version

    @property
    def group(self) -> "RunKey":
        """What all seeds of an algorithm on a task have in common."""
        return self._replace(seed=0, status="")


def read_groups(tables: Sequence[Path]) -> tuple[list[Group], list[Manifest]]:
    manifests = {path: manifest_beside(path) if path.is_file() else None for path in map(table_in, tables)}
    # The table of a study in which no run finished is only a header.
    with_rows = [
        path
        for path, manifest in manifests.items()
        if manifest is None or any(run.status == "finished" for run in manifest.runs)
    ]
    table = read_tables(with_rows) if with_rows else pd.DataFrame(columns=COLUMNS)
    found = [manifest for manifest in manifests.values() if manifest]
    return group_runs(table, [run for manifest in found for run in manifest.runs]), found


def group_runs(table: pd.DataFrame, planned: Sequence[RunEntry] = ()) -> list[Group]:
    """Return the table's groups by scope, task and algorithm. `planned` adds the runs that have no rows."""
    found = _with_versions(dict(_split(table)))
    won = {
        key.arena
        for key, curves in found.items()
        if names.WIN_RATE in curves and not names.is_grid_task(key.task)
    }
    lost = _not_in_table(planned, list(found))
    scopes = _scopes([*found, *lost], won)
    groups: dict[RunKey, Group] = {}

    def group_of(key: RunKey) -> Group:
        if key.group not in groups:
            metric = names.WIN_RATE if key.arena in won else names.RETURN
            changes = names.parse_changes(key.changes)
            groups[key.group] = Group(
                scopes[key.source], key.version, key.task, key.algorithm, key.base, changes, metric
            )
        return groups[key.group]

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


def _with_versions(found: dict[RunKey, dict[str, Curve]]) -> dict[RunKey, dict[str, Curve]]:
    """A run folder names its version only once it has finished. Until then it counts with those that have."""
    versions = {key.arena: key.version for key in found if key.status == "finished"}
    return {
        key._replace(version=versions.get(key.arena, "")) if _lacks_version(key) else key: curves
        for key, curves in found.items()
    }


def _lacks_version(key: RunKey) -> bool:
    return key.status != "finished" and not key.version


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


def _scopes(keys: Sequence[RunKey], won: set[tuple[str, str, str]]) -> dict[tuple[str, str, str], Scope]:
    """Split a backend and protocol by version once any one environment appears in two versions.

    The battle simulator and each grid world number their versions separately, so one study holds several.
    """
    versions = defaultdict(set)
    for key in keys:
        if not _lacks_version(key):
            family = "battle" if key.arena in won else "prey" if names.prey_count(key.task) else key.task
            versions[key.backend, key.protocol, family].add(key.version)
    mixed = {(backend, protocol) for (backend, protocol, _), found in versions.items() if len(found) > 1}
    scopes = {}
    for key in keys:
        version = (key.version or "unknown") if (key.backend, key.protocol) in mixed else ""
        scopes[key.source] = Scope(_backend(key), key.protocol, version)
    return scopes


def _backend(key: RunKey) -> str:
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
