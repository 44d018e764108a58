"""Find the runs that no study can use any more, as after a change of settings or of code."""

import re
import shutil
from pathlib import Path

from emix.runs.archive import archived
from emix.runs.folder import RunFolder
from emix.runs.layout import RUNS, log_of
from emix.study.params import Params
from emix.study.plan import make_plan

RUN_NAME = re.compile(r"seed([0-9]+)-[0-9a-f]+")


def unwanted_runs(params: Params) -> list[Path]:
    """Plan every study first: one that cannot be planned stops this, since its runs would look unwanted."""
    named = ((path, RUN_NAME.fullmatch(path.name)) for path in RUNS.glob("*/*/*") if _is_ours(path))
    found = {path: int(name[1]) for path, name in named if name}
    seeds = set(found.values())
    wanted = {run.folder for study in params.studies for run in make_plan(params, study).possible_runs(seeds)}
    return sorted(path for path in found if path not in wanted and not RunFolder(path).is_running())


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())


def delete_run(folder: Path) -> None:
    """Its copy in the archive goes too. DVC keeps what it has recorded."""
    for path, log in ((archived(folder), archived(log_of(folder))), (folder, log_of(folder))):
        if not path.exists():
            continue
        # First, so that a folder deleted halfway does not pass for a finished run.
        RunFolder(path).done_file.unlink(missing_ok=True)
        shutil.rmtree(path)
        for each in (log, log.with_suffix(".conditions.log")):
            each.unlink(missing_ok=True)
        for parent in path.parents[:2]:
            if not any(parent.iterdir()):
                parent.rmdir()


def _is_ours(path: Path) -> bool:
    """A link may lead into another project's results."""
    return path.is_dir() and not any(each.is_symlink() for each in (path, *path.parents[:2]))
