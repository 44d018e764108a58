"""Make one results table from logs of any kind that emix knows."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from emix.errors import EmixError
from emix.files import MAX_NESTING, read_json
from emix.results.assembly import IDENTITY, assemble, describe
from emix.results.importing.delimited import read_csv
from emix.results.importing.logged_run import Hints, LoggedRun
from emix.results.importing.marl_eval import read_marl_eval
from emix.results.importing.run_folders import read_run_folder
from emix.results.importing.sacred import LOG_FILES, read_sacred
from emix.results.rows import Rows
from emix.results.spelling import STATUSES

TABLE_DEFAULTS = {"backend": "unknown", "protocol": "imported"}
TABLE_ENDINGS = (".csv", ".csv.gz", ".tsv", ".tsv.gz")
RUN_FILES = ("config.json", "metrics.csv", *LOG_FILES)
# A run that stops before this share of the longest run of its kind was cut short.
FULL_LENGTH = 0.9


def import_logs(
    paths: Sequence[Path], hints: Hints, *, out: Path | None = None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the table, and notes on what was left out or judged. A search of folders passes over `out`."""
    notes: list[str] = []
    runs: list[LoggedRun] = []
    pieces: list[Rows] = []
    for source in _sources(paths, out):
        if source.is_dir():
            runs.append(_read_run(source, notes))
        elif source.suffix.lower() == ".json":
            runs += read_marl_eval(source)
        else:
            pieces += read_csv(source, replace(hints, defaults=TABLE_DEFAULTS))
    notes += [f"{run.origin} logged nothing, and is left out." for run in runs if not run.curves]
    runs = _one_per_seed([run.settle(hints) for run in runs if run.curves], notes)
    _note_mixed_settings(runs, notes)
    pieces += [run.rows() for run in runs]
    stated = {run for piece in pieces if piece.knows_status for run in _runs_in(piece)}
    table = assemble(pieces, paths)
    _mark_unfinished(table, stated, notes)
    return table, notes


def _sources(paths: Sequence[Path], out: Path | None) -> list[Path]:
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise EmixError(f"{path} does not exist.")
        if out and path.resolve() == out.resolve():
            raise EmixError(f"--out would overwrite the input {path}. Choose another name.")
        if path.is_dir():
            # Beside run folders, other files are those runs' summaries.
            inside = list(_search(path, set(), 0))
            sources = [each for each in inside if each.is_dir()] or inside
            if not sources:
                raise EmixError(f"{path} holds no Sacred run, emix run, .csv file or .json file.")
        else:
            sources = [path.parent if path.name in RUN_FILES and _is_run(path.parent) else path]
        found |= {source.resolve(): source for source in sources}
    return [source for place, source in found.items() if not (out and place == out.resolve())]


def _is_run(folder: Path) -> bool:
    return (folder / "config.json").is_file()


def _search(folder: Path, seen: set[Path], depth: int) -> Iterator[Path]:
    if folder.resolve() in seen:  # links can form a loop
        return
    seen.add(folder.resolve())
    if depth > MAX_NESTING:
        raise EmixError(f"{folder} is nested more than {MAX_NESTING} folders deep.")
    if _is_run(folder):
        yield folder
        return
    if (folder / "info.json").exists() or (folder / "done.json").exists():
        raise EmixError(f"{folder} has logs but no config.json, which says what was run. Copy it too.")
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("_sources", "__MACOSX", "manifest.json"):
            continue
        if path.is_dir():
            yield from _search(path, seen, depth + 1)
        elif path.name.lower().endswith((*TABLE_ENDINGS, ".json")):
            yield path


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
        best = kept.setdefault(tuple(run.labels[name] for name in IDENTITY), run)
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
    return sorted(kept.values(), key=lambda run: [run.labels[name] for name in IDENTITY])


def _note_mixed_settings(runs: list[LoggedRun], notes: list[str]) -> None:
    groups = defaultdict(list)
    for run in runs:
        if run.settings:
            groups[tuple(run.labels[name] for name in IDENTITY if name != "seed")].append(run)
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


def _runs_in(piece: Rows) -> Iterator[tuple[object, ...]]:
    rows = pd.DataFrame({name: piece.columns[name] for name in IDENTITY})
    return rows.drop_duplicates().itertuples(index=False, name=None)


def _mark_unfinished(table: pd.DataFrame, stated: set[tuple[object, ...]], notes: list[str]) -> None:
    """Mark each run that stops well before its fellows, unless its source has `stated` its status."""
    groups = table.groupby(IDENTITY, observed=True)
    runs = groups.agg(last=("step", "max"), status=("status", "first")).reset_index()
    longest = runs.groupby([name for name in IDENTITY if name != "seed"], observed=True)["last"].transform(
        "max"
    )
    known = np.array([run in stated for run in runs[IDENTITY].itertuples(index=False, name=None)])
    marked = (runs["status"] == "unfinished") | (~known & (runs["last"] < FULL_LENGTH * longest))
    for _, run in runs[marked].iterrows():
        notes.append(f"{describe(run)} stops at step {run['last']:,}. It is marked unfinished.")
    if marked.any():
        table["status"] = pd.Categorical.from_codes(marked.to_numpy(np.int8)[groups.ngroup()], STATUSES)
