"""Find the logs in the files and folders that the user names."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from emix.errors import EmixError
from emix.files import MAX_NESTING
from emix.results.importing.events import is_event_file, run_folder_of
from emix.results.importing.run_names import PROGRESS
from emix.results.importing.sacred import LOG_FILES
from emix.wording import counted, listed

ENDINGS = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".json", ".npy")
RUN_FILES = ("config.json", "metrics.csv", *LOG_FILES)
RUN_MARKS = ("run.json", "done.json", "cout.txt", "metrics.csv", *LOG_FILES)


class Source(NamedTuple):
    path: Path  # a file, the folder of a run of Sacred's or ours, or that of some event files
    is_named: bool  # by the user, and so not to be passed over
    events: Sequence[Path] = ()


def find_sources(paths: Sequence[Path], out: Path | None, notes: list[str]) -> list[Source]:
    found: dict[Path, Source] = {}
    for path in paths:
        if not path.exists():
            raise EmixError(f"{path} does not exist.")
        if out and path.resolve() == out.resolve():
            raise EmixError(f"--out would overwrite the input {path}. Choose another name.")
        if path.is_dir():
            inside = [
                each for each in _search(path, set(), 0, notes) if not out or each.resolve() != out.resolve()
            ]
            files = _logs_among(inside, path, notes)
        else:
            files = [path.parent if path.name in RUN_FILES and _is_run(path.parent) else path]
        for file in files:
            place = run_folder_of(file) if is_event_file(file) and file.is_file() else file
            events = {*found.get(place.resolve(), Source(place, False)).events, file} if place != file else ()
            found[place.resolve()] = Source(place, file == path or not path.is_dir(), sorted(events))
    return list(found.values())


def _logs_among(inside: Sequence[Path], folder: Path, notes: list[str]) -> list[Path]:
    logs = [
        path for path in inside if path.is_dir() or path.name.lower().endswith(ENDINGS) or is_event_file(path)
    ]
    if others := Counter(path.suffix or path.name for path in set(inside) - set(logs)):
        notes.append(
            f"Passed over: {counted(others.total(), 'file')} of other kinds ({listed(sorted(others))})."
        )
    if not logs:
        kinds = "Sacred run, emix run, TensorBoard event file, or .csv, .json or .npy file"
        raise EmixError(" ".join([f"{folder} holds no {kinds}.", *notes[:5]]))
    # Beside run folders, or beside a progress.csv, other logs repeat those runs.
    runs = [path for path in logs if path.is_dir()]
    with_progress = {path.parent for path in logs if path.name == PROGRESS}
    kept = runs or [path for path in logs if path.name == PROGRESS or path.parent not in with_progress]
    notes += [
        f"Passed over: {path} lies beside whole runs. Name it to import it."
        for path in sorted({*logs} - {*kept})
    ]
    return kept


def _is_run(folder: Path) -> bool:
    """Other tools write a config.json too, beside logs of their own."""
    if not (folder / "config.json").is_file():
        return False
    names = {path.name for path in folder.iterdir()}
    return not names.isdisjoint(RUN_MARKS) or names == {"config.json"}


def _search(folder: Path, seen: set[Path], depth: int, notes: list[str]) -> Iterator[Path]:
    if folder.resolve() in seen:  # links can form a loop
        return
    seen.add(folder.resolve())
    if depth > MAX_NESTING:
        raise EmixError(f"{folder} is nested more than {MAX_NESTING} folders deep.")
    if _is_run(folder):
        yield folder
    elif (folder / "info.json").exists() or (folder / "done.json").exists():
        notes.append(
            f"Passed over: {folder} has logs but no config.json, which says what was run. Copy it too."
        )
    else:
        for path in sorted(folder.iterdir()):
            if not path.name.startswith(".") and path.name not in ("_sources", "__MACOSX", "manifest.json"):
                yield from _search(path, seen, depth + 1, notes) if path.is_dir() else [path]
