"""Read a results table once, into groups of runs. Every run ends up either scored or named as absent."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from emix.envs.smacv2.names import is_smacv2
from emix.errors import EmixError, unknown_name
from emix.results import names
from emix.results.columns import COLUMNS, RUN
from emix.results.groups import Absence, Group, Run, Scope, split
from emix.results.manifest import Manifest, RunEntry, manifest_beside, table_in
from emix.results.reading import read_tables
from emix.results.spelling import tidy
from emix.stats.curves import Curve, cut
from emix.training.record import DIVERGED, PROTOCOL_MARK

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


def read_groups(tables: Sequence[Path], at_step: int | None = None) -> tuple[list[Group], list[Manifest]]:
    manifests = {path: manifest_beside(path) for path in map(table_in, tables)}
    # The table of a study in which no run finished is only a header.
    with_rows = [
        path
        for path, manifest in manifests.items()
        if manifest is None or any(run.status == "finished" for run in manifest.runs)
    ]
    found = [manifest for manifest in manifests.values() if manifest]
    _check_alike(found)
    table = read_tables(with_rows) if with_rows else pd.DataFrame(columns=COLUMNS)
    return group_runs(table, [run for manifest in found for run in manifest.runs], at_step), found


def group_runs(
    table: pd.DataFrame, planned: Sequence[RunEntry] = (), at_step: int | None = None
) -> list[Group]:
    """Return the table's groups by scope, task and algorithm.

    `planned` adds the runs that have no rows. `at_step` scores any run as if it had ended there.
    """
    logged = dict(_logged_runs(table))
    versioned = _with_versions(list(logged))
    found = {versioned[key]: curves for key, curves in logged.items()}
    won = {
        key.arena
        for key, curves in found.items()
        if names.WIN_RATE in curves and not names.is_grid_task(key.task)
    }
    won |= _unplayed_battles(planned, {key.arena for key in found})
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
        _admit(group_of(key), key, found[key], at_step)
    for key, settings in _imported_settings(table):
        known = group_of(versioned[key]).settings
        for name, value in settings.items():
            known[name] = " or ".join(sorted({*str(known.get(name, value)).split(" or "), value}))
    for key, reason in lost.items():
        group_of(key).absent.append(Absence(key.seed, key.status, reason))
    entries = defaultdict(list)
    for run in planned:
        entries[*_spelt(run), run.versions.get("environment", "")].append(run)
    for key, group in groups.items():
        _drop_late_starters(group)
        if runs := entries[*key.arena, key.algorithm, key.version]:
            times = [run.cpu_seconds for run in runs if run.cpu_seconds]
            group.settings, group.cpu_seconds = runs[0].settings, fmean(times) if times else None
    return _ordered(list(groups.values()))


def check_baseline(baseline: str, groups: Sequence[Group]) -> None:
    algorithms = sorted({group.algorithm for group in groups})
    if algorithms and baseline not in algorithms:
        raise unknown_name("baseline", baseline, algorithms)


def _check_alike(manifests: Sequence[Manifest]) -> None:
    """Two studies may use one name for different runs, which must not be pooled as seeds."""
    first: dict[tuple[str, ...], tuple[Manifest, RunEntry]] = {}
    for manifest in manifests:
        for run in (run for run in manifest.runs if run.status == "finished"):
            key = run.backend, run.protocol, run.task, run.algorithm, run.versions.get("environment", "")
            other, theirs = first.setdefault(key, (manifest, run))
            for name, value in run.settings.items() if other is not manifest else ():
                if name != "device" and theirs.settings.get(name, value) != value:
                    raise EmixError(
                        f"{run.algorithm} on {run.task} has {name}={theirs.settings[name]} in the study "
                        f"{other.study} and {name}={value} in {manifest.study}, so its runs cannot be "
                        f"pooled. Set {name} alike in both, or name one of them under variants."
                    )


def _spelt(run: RunEntry) -> tuple[str, ...]:
    """The table's reader has put these names in one spelling."""
    return tuple(tidy(column, getattr(run, column)) for column in RUN[:4])


def _logged_runs(table: pd.DataFrame) -> Iterator[tuple[RunKey, dict[str, Curve]]]:
    """Yield each run with its curves."""
    metric_codes, metrics = pd.factorize(table["metric"])
    metric_names = list(metrics)
    steps, values = table["step"].to_numpy(), table["value"].to_numpy()
    for key, rows in table.groupby(list(RunKey._fields), observed=True, sort=False).indices.items():
        rows = rows[np.lexsort((steps[rows], metric_codes[rows]))]
        series = np.split(rows, np.flatnonzero(np.diff(metric_codes[rows])) + 1)
        curves = {metric_names[metric_codes[each[0]]]: Curve(steps[each], values[each]) for each in series}
        run = RunKey(*key)
        yield run._replace(seed=int(run.seed)), curves


def _imported_settings(table: pd.DataFrame) -> Iterator[tuple[RunKey, dict[str, str]]]:
    if "run_settings" in table:
        rows = table.loc[table["run_settings"] != "", [*RunKey._fields, "run_settings"]].drop_duplicates()
        yield from ((RunKey(*key), names.parse_changes(text)) for *key, text in rows.itertuples(index=False))


def _with_versions(keys: Sequence[RunKey]) -> dict[RunKey, RunKey]:
    """A run folder names its version only once it has finished. Until then it counts with those that have."""
    versions = {key.arena: key.version for key in keys if key.status == "finished"}
    return {
        key: key._replace(version=versions.get(key.arena, "")) if _lacks_version(key) else key for key in keys
    }


def _lacks_version(key: RunKey) -> bool:
    return key.status != "finished" and not key.version


def _admit(group: Group, key: RunKey, curves: dict[str, Curve], at_step: int | None) -> None:
    last = max(int(curve.steps[-1]) for curve in curves.values())
    if at_step is not None and (test := curves.get(group.metric)):
        if not test.steps[0] <= at_step <= test.steps[-1]:
            reason = f"its evaluations span steps {test.steps[0]:,} to {test.steps[-1]:,}"
            group.absent.append(Absence(key.seed, f"not at step {at_step:,}", reason))
            return
        begun = {name: curve for name, curve in curves.items() if curve.steps[0] <= at_step}
        curves = {name: cut(curve, min(at_step, curve.steps[-1])) for name, curve in begun.items()}
    if key.status != "finished" and at_step is None:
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
        backend, protocol, task, algorithm = _spelt(run)
        arena = backend, protocol, task
        if (arena, algorithm, run.seed) not in present:
            status = "diverged" if DIVERGED in run.reason else run.status.replace("finished", "missing")
            where = backend, protocol, versions.get(arena, ""), task
            key = RunKey(*where, algorithm, run.base, run.changes, run.seed, status)
            lost[key] = run.reason or "it has no rows in the table"
    return lost


def _unplayed_battles(
    planned: Sequence[RunEntry], played: set[tuple[str, str, str]]
) -> set[tuple[str, str, str]]:
    """Without rows, only the kind of a task says that it has a win rate."""
    battles = (
        run
        for run in planned
        if not (names.is_grid_task(run.task) or run.task_reference.startswith("pettingzoo:"))
    )
    return {(backend, protocol, task) for backend, protocol, task, _ in map(_spelt, battles)} - played


def _scopes(keys: Sequence[RunKey], won: set[tuple[str, str, str]]) -> dict[tuple[str, str, str], Scope]:
    """Split a backend and protocol by version once it, or any one environment, appears in two versions.

    SMAC, SMACv2 and each grid world number their versions separately, so one study holds several.
    """
    versions = defaultdict(set)
    for key in keys:
        if not _lacks_version(key):
            family = "battle" if key.arena in won else "prey" if names.prey_count(key.task) else key.task
            family = "smacv2" if is_smacv2(key.task) else family
            versions[key.backend, key.protocol, family].add(key.version)
            versions[key.backend, key.protocol, ""].add(key.version.partition(PROTOCOL_MARK)[2])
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
    for namesakes in split(groups, lambda group: (group.scope, group.task, group.algorithm)).values():
        # One label for two sets of settings: keep them apart under longer names.
        for group in namesakes if len(namesakes) > 1 else ():
            if group.changes or group.base != group.algorithm:
                settings = "".join(f" {key}={value}" for key, value in group.changes.items())
                group.algorithm += f" ({group.base}{settings})"
    return ranked(groups)


def ranked(groups: Sequence[Group], pages: Sequence[str] = ()) -> list[Group]:
    """Rank and sort: built-in algorithms, the others by name, and last those on `pages` of their own."""
    others = sorted((["", *pages].index(group.page), group.algorithm) for group in groups)
    order = dict.fromkeys([*names.ALGORITHM_LABELS, *(algorithm for _, algorithm in others)])
    ranks = {algorithm: rank for rank, algorithm in enumerate(order)}
    for group in groups:
        group.rank = ranks[group.algorithm]
    return sorted(groups, key=lambda group: (group.scope, names.task_order(group.task), group.rank))
