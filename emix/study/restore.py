"""Fill a study's run folders from a publication, so that only the runs which it lacks are trained.

A folder's name is a digest of the run's settings and its code's version, so equal names mean the same run.
Paths and settings come from the study's own plan, and only results from the publication.
"""

import shlex
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from emix.errors import EmixError
from emix.results.manifest import MANIFEST_NAME, RunEntry, read_manifest, table_in
from emix.study.manifest import planned_manifest
from emix.study.publication import PROVENANCE_NAME, read_provenance
from emix.study.published_policies import shipped_weights
from emix.study.published_run import PublishedRows
from emix.study.runs import PUBLISHED, Plan, PlannedRun
from emix.training.folder import RunFolder, write_record
from emix.training.record import DIVERGED, Failure, differences
from emix.training.restored import mark_restored
from emix.wording import counted


def restore(plan: Plan, publication: Path) -> Counter[str]:
    """Return how many of the publication's runs were `restored`, were `here` already, or are `unwanted`."""
    records, wanted = read_provenance(publication).runs, _possible_runs(plan)
    rows, weights = PublishedRows(publication), shipped_weights(publication)
    counts: Counter[str] = Counter()
    for name, entry in _ended_runs(publication).items():
        if not (run := wanted.get(name)):
            counts["unwanted"] += 1
            continue
        if _is_begun(run):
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
    ended = _ended_runs(publication)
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


def offers(study: str, runs: Iterable[PlannedRun]) -> list[str]:
    """Say which of the project's publications could spare the training of some of these runs."""
    to_train, lines = {run.folder.as_posix() for run in runs if not _is_begun(run)}, []
    for manifest in sorted(PUBLISHED.glob(f"*/{MANIFEST_NAME}")):
        with suppress(EmixError):  # a damaged publication should not hold up a study
            if found := to_train & _ended_runs(manifest.parent).keys():
                command = shlex.join(["emix", "restore", str(manifest.parent), "--study", study])
                lines.append(f"`{command}` would spare the training of {counted(len(found), 'run')}.")
    return lines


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


def _ended_runs(publication: Path) -> dict[str, RunEntry]:
    """A run that diverged has ended too: it counts against its algorithm."""
    entries = read_manifest(publication / MANIFEST_NAME).runs
    return {run.folder: run for run in entries if run.status == "finished" or DIVERGED in run.reason}


def _is_begun(run: PlannedRun) -> bool:
    return run.folder.exists() and any(run.folder.iterdir())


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
