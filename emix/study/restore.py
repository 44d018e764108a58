"""Fill a study's run folders from a publication, so that only the runs which it lacks are trained.

A folder's name is a digest of the run's settings and its code's version, so equal names mean the same run.
Paths and settings come from the study's own plan, and only results from the publication.
"""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from emix.errors import EmixError
from emix.results.manifest import table_in
from emix.study.manifest import planned_manifest
from emix.study.offers import ended_runs
from emix.study.publication import PROVENANCE_NAME, read_provenance
from emix.study.published_policies import shipped_weights
from emix.study.published_run import PublishedRows
from emix.study.runs import Plan, PlannedRun
from emix.training.folder import RunFolder, write_record
from emix.training.record import Failure, differences
from emix.training.restored import mark_restored


def restore(plan: Plan, publication: Path) -> Counter[str]:
    """Return how many of the publication's runs were `restored`, were `here` already, or are `unwanted`."""
    records, wanted = read_provenance(publication).runs, _possible_runs(plan)
    rows, weights = PublishedRows(publication), shipped_weights(publication)
    counts: Counter[str] = Counter()
    for name, entry in ended_runs(publication).items():
        if not (run := wanted.get(name)):
            counts["unwanted"] += 1
            continue
        if run.is_begun:
            counts["here"] += 1
            continue
        with _new_folder(run.folder) as folder:
            write_record(folder.config_file, run.config)
            mark_restored(folder, publication)
            if entry.status != "finished":
                write_record(folder.failure_file, Failure(step=0, reason=entry.reason))
            elif name not in records:
                raise EmixError(f"{publication / PROVENANCE_NAME} has no record of {name}.")
            else:
                folder.write_metrics(rows.of(entry))
                _require_whole(folder, run, publication)
                write_record(folder.done_file, done := records[name].done)
                if done.weights_sha256 in weights:
                    shutil.copyfile(weights[done.weights_sha256], folder.weights_file)
        counts["restored"] += 1
    return counts


def first_mismatch(plan: Plan, publication: Path) -> str:
    """Say why a planned run is not the published one of its algorithm, task and seed, if there is such."""
    ended = ended_runs(publication)
    namesakes = {(run.algorithm, run.task, run.seed): run for run in ended.values()}
    for ours in planned_manifest(plan).runs:
        if ours.folder not in ended and (theirs := namesakes.get((ours.algorithm, ours.task, ours.seed))):
            before, now = (
                run.model_dump(include={"backend", "protocol", "base"}) | run.settings
                for run in (theirs, ours)
            )
            cause = next(differences(before, now), "its code, or the task's, has changed")
            return f"{ours.algorithm} on {ours.task} is not as published: {cause}."
    return ""


def _possible_runs(plan: Plan) -> dict[str, PlannedRun]:
    """Return the planned runs, and those that a question may add."""
    seeds = {
        seed
        for question in plan.questions
        for stage in (question.schedule, question.search)
        if stage
        for seed in stage.seeds
    }
    added = (kind.with_seed(seed) for kind in plan.kinds.values() for seed in seeds)
    return {run.folder.as_posix(): run for run in (*plan.runs, *added)}


@contextmanager
def _new_folder(path: Path) -> Iterator[RunFolder]:
    """The folder appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as scratch:
        folder = RunFolder(Path(scratch, path.name))
        yield folder
        folder.path.rename(path)


def _require_whole(folder: RunFolder, run: PlannedRun, publication: Path) -> None:
    try:
        folder.whole_metrics(cast(int, run.config.settings["steps"]))
    except EmixError:
        raise EmixError(f"{table_in(publication)} does not hold the whole of {run.title}.") from None
