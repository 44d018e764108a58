"""The copy of finished runs and their logs that DVC versions.

DVC deletes from its outputs whatever it has not recorded. So it is given this copy, and never results/runs.
"""

import errno
import filecmp
import shutil
from contextlib import suppress
from pathlib import Path

from emix.errors import EmixError
from emix.files import copy_file, new_folder, write_text
from emix.runs.folder import RunFolder
from emix.runs.layout import ARCHIVE, RESULTS, RUNS, log_of

# The archive's runs at the last look. One of these that was deleted here is meant to be trained again.
SEEN = RUNS / ".archived"
WORK_IN_PROGRESS = shutil.ignore_patterns("checkpoints", "progress.json", ".lock", "*.partial")


def archived(path: Path) -> Path:
    return ARCHIVE / path.relative_to(RESULTS)


def archive_runs() -> int:
    """Copy the runs that have ended and are not in the archive as they are now. Return how many."""
    archived(RUNS).mkdir(parents=True, exist_ok=True)
    take_archived()  # or a run's copy could lose evaluations that only it has
    copied = 0
    for folder in RUNS.glob("*/*/seed*"):
        run, copy = RunFolder(folder), RunFolder(archived(folder))
        # A damaged run must not take the place of a sound copy.
        if not _is_copy(run, copy) and _is_sound(run):
            _copy_folder(folder, copy.path)
            copied += 1
        if (log := log_of(folder)).exists() and copy.path.exists() and not _is_same(log, archived(log)):
            copy_file(log, archived(log))
    take_archived()
    return copied


def take_archived() -> None:
    """Copy what is new in the archive, as after `dvc pull`, to where all commands look for runs."""
    seen = set(SEEN.read_text().splitlines()) if SEEN.exists() else set()
    names = {str(copy.relative_to(ARCHIVE)) for copy in archived(RUNS).glob("*/*/seed*")}
    evaluations = {
        str(copy.relative_to(ARCHIVE)) for copy in archived(RUNS).glob("*/*/seed*/conditions/*.json")
    }
    for folder in (RESULTS / name for name in names - seen):
        if not folder.exists() and _is_sound(RunFolder(archived(folder))):
            _copy_folder(archived(folder), folder, replace=False)
            if archived(log := log_of(folder)).exists():
                copy_file(archived(log), log)
    for file in (RESULTS / name for name in evaluations - seen):
        run = RunFolder(file.parents[1])
        if not file.exists() and run.done_file.exists() and _is_same(run.done_file, archived(run.done_file)):
            copy_file(archived(file), file)
    if names | evaluations != seen:
        write_text(SEEN, "\n".join(sorted(names | evaluations)))


def _is_copy(run: RunFolder, copy: RunFolder) -> bool:
    kept = (
        path for path in run.path.rglob("*") if not WORK_IN_PROGRESS("", [*path.relative_to(run.path).parts])
    )
    files = filter(Path.is_file, kept)
    return all(_is_same(path, copy.path / path.relative_to(run.path)) for path in files)


def _is_same(path: Path, other: Path) -> bool:
    return other.exists() and filecmp.cmp(path, other)


def _is_sound(run: RunFolder) -> bool:
    with suppress(EmixError):
        if run.has_diverged():
            return True
        config, done = run.finished()
        run.whole_metrics(int(str(config.settings["steps"])))
        return run.has_scores_only() or not run.fault_in_weights(done)
    return False


def _copy_folder(source: Path, target: Path, replace: bool = True) -> None:
    try:
        with new_folder(target) as scratch:
            shutil.copytree(source, scratch, ignore=WORK_IN_PROGRESS, dirs_exist_ok=True)
            if replace:
                shutil.rmtree(target, ignore_errors=True)
    except OSError as error:
        if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):  # or else another command has just brought it
            raise
