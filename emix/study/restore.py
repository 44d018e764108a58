"""Fill a study's run folders from a publication, so that only the runs which it lacks are trained.

A folder's name is a digest of the run's settings and its code's version, so equal names mean the same run.
Paths and settings come from the study's own plan, and only results from the publication.
"""

import shutil
from collections import Counter
from pathlib import Path

from emix.envs.versions import is_earlier, todays
from emix.errors import EmixError
from emix.files import new_folder, write_text
from emix.importers.logs import read_results
from emix.results.conditions import without_conditions
from emix.results.run import PROTOCOL_MARK, Run
from emix.runs.evaluations import copy_evaluations
from emix.runs.folder import RunFolder
from emix.runs.reader import state_of
from emix.runs.record import Failure, differences, without_neutral
from emix.schema import write_record
from emix.study.publication import PROVENANCE_NAME, read_provenance
from emix.study.published_policies import shipped_weights
from emix.study.runs import Plan, PlannedRun


def restore(plan: Plan, publication: Path) -> tuple[Counter[str], str]:
    """Count the published runs as `restored`, `here` already or `unwanted`, and say why one differs."""
    records = read_provenance(publication).runs
    runs, manifests = read_results([publication])
    ended = {run.folder: run for run in runs if run.has_ended}
    wanted = {run.folder.as_posix(): run for run in plan.possible_runs({run.seed for run in ended.values()})}
    alike = {condition.digest: condition for manifest in manifests for condition in manifest.conditions}
    weights, counts = shipped_weights(publication), Counter[str]()
    for name, published in ended.items():
        run = wanted.get(name)
        counts["unwanted" if not run else "here" if run.is_begun else "restored"] += 1
        if not run:
            continue
        conditions = [alike[each.digest] for each in plan.conditions_of(run) if each.digest in alike]
        if run.is_begun:
            # A run that was restored from an earlier publication may have gained some since.
            if name in records and state_of(run.folder).done == records[name].done:
                copy_evaluations(published, conditions, run.folder)
            continue
        with new_folder(run.folder) as scratch:
            folder = RunFolder(scratch)
            write_record(folder.config_file, run.config)
            write_text(folder.restored_file, f"Not trained here, but restored from {publication}.\n")
            folder.write_metrics(without_conditions(published).rows())
            if published.status == "diverged":
                write_record(folder.failure_file, Failure(status="diverged", reason=published.reason))
            else:
                if name not in records:
                    raise EmixError(f"{publication / PROVENANCE_NAME} has no record of {name}.")
                try:
                    folder.whole_metrics(run.as_run().settings["steps"])
                except EmixError:
                    raise EmixError(f"{published.origin} does not hold the whole of {run.title}.") from None
                write_record(folder.done_file, done := records[name].done)
                copy_evaluations(published, conditions, folder.path)
                if done.weights_sha256 in weights:
                    shutil.copyfile(weights[done.weights_sha256], folder.weights_file)
            RunFolder(run.folder).failure_file.unlink(missing_ok=True)  # of a job that was refused
    return counts, _first_mismatch(plan, ended)


def _first_mismatch(plan: Plan, ended: dict[str, Run]) -> str:
    """Say why a planned run is not the published one of its algorithm, task and seed, if there is such."""
    namesakes = {run.title: run for run in ended.values()}
    for ours in map(PlannedRun.as_run, plan.runs):
        if ours.folder not in ended and (theirs := namesakes.get(ours.title)):
            before, now = (
                {"backend": r.backend, "protocol": r.protocol, "base": r.base, **without_neutral(r.settings)}
                for r in (theirs, ours)
            )
            cause = next(differences(before, now), "its code, or the task's, has changed")
            if is_earlier(version := theirs.version.partition(PROTOCOL_MARK)[0]):
                cause = f"its simulator was {version}, and is now {todays(version)}"
            return f"{ours.algorithm} on {ours.task} is not as published: {cause}."
    return ""
