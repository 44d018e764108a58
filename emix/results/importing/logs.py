"""Make one results table from logs of any kind that emix knows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from emix.errors import EmixError
from emix.files import read_json
from emix.results.assembly import assemble, check_rates, describe
from emix.results.columns import VERSIONED_RUN
from emix.results.importing.curve_files import read_array, read_json_runs
from emix.results.importing.delimited import read_csv
from emix.results.importing.events import read_events
from emix.results.importing.logged_run import Hints, LoggedRun
from emix.results.importing.run_folders import read_run_folder
from emix.results.importing.run_names import run_and_metric
from emix.results.importing.sacred import read_sacred
from emix.results.importing.seeds import NO_SEED, assign_seeds
from emix.results.importing.sources import Source, find_sources
from emix.results.names import RETURN, WIN_RATE
from emix.results.rows import Rows
from emix.results.spelling import STATUSES
from emix.wording import counted, listed

DEFAULTS = {"backend": "unknown", "protocol": "imported", "seed": str(NO_SEED)}
# A run that stops before this share of the longest run of its kind was cut short.
FULL_LENGTH = 0.9
SHARED_BY_SEEDS = [name for name in VERSIONED_RUN if name != "seed"]


def import_logs(
    paths: Sequence[Path], hints: Hints, *, out: Path | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, and notes on what was left out or judged. A search of folders passes over `out`."""
    notes: list[str] = []
    runs: list[LoggedRun] = []
    files: dict[Path, list[Rows]] = {}
    faults = []
    for source in find_sources(paths, out, notes):
        try:
            logged, rows = _read(source, hints, notes)
        except EmixError as error:
            if source.is_named:
                raise
            faults.append(str(error))
        else:
            runs += logged
            files |= {source.path: rows} if rows else {}
    if faults and not runs and not files:
        raise EmixError("\n  ".join(faults[:20]))
    notes += [f"Passed over: {fault}" for fault in faults]
    assign_seeds(files, "seed" in hints.labels, notes)
    runs = _one_per_seed(runs, notes)
    _note_mixed_settings(runs, notes)
    pieces = [*(rows for own in files.values() for rows in own), *(run.rows() for run in runs)]
    stated = {run for piece in pieces if piece.knows_status for run in _runs_in(piece)}
    table = assemble(pieces, paths)
    _mark_unfinished(table, stated, notes)
    _note_what_cannot_be_scored(table, notes)
    return table, notes


def what_was_found(table: pd.DataFrame) -> Iterator[str]:
    runs = _ends_of(table.groupby(VERSIONED_RUN, observed=True))
    sources = runs.groupby(["backend", "protocol", "version"], observed=True)
    for (backend, protocol, version), source in sources:
        counts = ", ".join(f"{n} {status}" for status, n in source["status"].value_counts().items() if n)
        yield f"Runs of backend {f'{backend} {version}'.strip()}, protocol {protocol}: {counts}"
        for (task, algorithm), own in source.groupby(["task", "algorithm"], observed=True):
            steps = " to ".join(dict.fromkeys(f"{step:,}" for step in (own["last"].min(), own["last"].max())))
            seeds = f"{counted(len(own), 'seed')} ({listed(map(str, own['seed']), 12)})"
            yield f"  {task}, {algorithm}: {seeds}, ending at step {steps}"


def _read(source: Source, hints: Hints, notes: list[str]) -> tuple[list[LoggedRun], list[Rows]]:
    """Return the runs of logs that say which run they are, and the rows of all others."""
    path, (_, metric) = source.path, run_and_metric(source.path)
    hints = replace(hints, defaults=DEFAULTS | ({"metric": metric} if metric else {}))
    found, rows = [], []
    if source.events:
        found = [read_events(path, source.events, notes)]
    elif path.is_dir():
        found = [_read_run(path, notes)]
    elif path.suffix.lower() == ".json":
        found = read_json_runs(path, hints)
    elif path.suffix.lower() == ".npy":
        found = [read_array(path, hints)]
    else:
        rows = read_csv(path, hints)
    notes += [f"{run.origin} logged nothing, and is left out." for run in found if not run.curves]
    runs = [run.settle(hints) for run in found if run.curves]
    for piece in (*rows, *(run.rows() for run in runs)):
        check_rates(piece)
    if all("seed" in run.labels for run in found):
        return runs, rows
    return [], [run.rows() for run in runs]


def _read_run(folder: Path, notes: list[str]) -> LoggedRun:
    config = read_json(folder / "config.json")
    if not isinstance(config, dict):
        raise EmixError(f"{folder / 'config.json'} should hold settings by name.")
    if isinstance(config.get("task"), dict) and "env_args" not in config:
        return read_run_folder(folder, config)
    return read_sacred(folder, config, notes)


def _one_per_seed(runs: list[LoggedRun], notes: list[str]) -> list[LoggedRun]:
    """Keep the best attempt at each seed. Two attempts must never be spliced into one curve."""
    kept: dict[tuple[object, ...], LoggedRun] = {}
    for run in sorted(runs, key=lambda run: (run.labels["status"], -run.last_step)):
        best = kept.setdefault(tuple(run.labels[name] for name in VERSIONED_RUN), run)
        if best.curves == run.curves:
            continue
        if run.labels["status"] == "finished":
            raise EmixError(
                f"{best.origin} and {run.origin} are both {describe(pd.Series(run.labels))}, but differ. "
                "Leave one out, or import them apart with different --algorithm names."
            )
        notes.append(
            f"{run.origin} is an unfinished attempt at the same run as {best.origin}, and is left out."
        )
    return sorted(kept.values(), key=lambda run: [run.labels[name] for name in VERSIONED_RUN])


def _note_mixed_settings(runs: list[LoggedRun], notes: list[str]) -> None:
    groups = defaultdict(list)
    for run in runs:
        if run.settings:
            groups[tuple(run.labels[name] for name in SHARED_BY_SEEDS)].append(run)
    for first, *others in groups.values():
        keys = {key for run in (first, *others) for key in run.settings}
        differing = [
            key for key in keys if any(run.settings.get(key) != first.settings.get(key) for run in others)
        ]
        if differing:
            notes.append(
                f"The runs of {first.labels['algorithm']} on {first.labels['task']} count as seeds of one "
                f"algorithm, but differ in {sorted(differing)[:10]}. To keep them apart, use --algorithm."
            )


def _note_what_cannot_be_scored(table: pd.DataFrame, notes: list[str]) -> None:
    tested = table.loc[table["metric"].isin([WIN_RATE, RETURN]), "algorithm"].unique()
    if untested := sorted(set(table["algorithm"].unique()) - set(tested)):
        metrics = listed(table.loc[table["algorithm"].isin(untested), "metric"].unique())
        notes.append(
            f"Nothing can be scored for {listed(untested)}, which has {metrics} but no {WIN_RATE} or "
            f"{RETURN}. To score a CSV file's column, give --column value=HEADING and --metric."
        )
    stems = defaultdict(list)
    for name, seeds in table.groupby("algorithm", observed=True)["seed"].unique().items():
        if len(seeds) == 1:
            stems[re.sub(rf"(?<!\d){seeds[0]}(?!\d)", "", str(name))].append(str(name))
    notes += [
        f"{listed(names)} differ only by their seeds. If they are one algorithm, give --algorithm."
        for names in stems.values()
        if len(names) > 1
    ]


def _ends_of(runs: DataFrameGroupBy) -> pd.DataFrame:
    return runs.agg(status=("status", "first"), last=("step", "max")).reset_index()


def _runs_in(piece: Rows) -> Iterator[tuple[object, ...]]:
    rows = pd.DataFrame({name: piece.columns[name] for name in VERSIONED_RUN})
    return rows.drop_duplicates().itertuples(index=False, name=None)


def _mark_unfinished(table: pd.DataFrame, stated: set[tuple[object, ...]], notes: list[str]) -> None:
    """Mark each run that stops well before its fellows, unless its source has `stated` its status."""
    groups = table.groupby(VERSIONED_RUN, observed=True)
    runs = _ends_of(groups)
    longest = runs.groupby(SHARED_BY_SEEDS, observed=True)["last"].transform("max")
    known = np.array([run in stated for run in runs[VERSIONED_RUN].itertuples(index=False, name=None)])
    marked = (runs["status"] == "unfinished") | (~known & (runs["last"] < FULL_LENGTH * longest))
    for _, run in runs[marked].iterrows():
        notes.append(f"{describe(run)} stops at step {run['last']:,}. It is marked unfinished.")
    if marked.any():
        table["status"] = pd.Categorical.from_codes(marked.to_numpy(np.int8)[groups.ngroup()], STATUSES)
