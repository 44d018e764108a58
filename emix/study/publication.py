"""A published study: its folder of results, with its answers and all that it takes to retrain a run."""

import shlex
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from emix.api import Results, load_results
from emix.envs.tasks import Task
from emix.errors import EmixError
from emix.files import copy_file, write_json, write_text
from emix.importers.logs import read_results
from emix.results.manifest import (
    ANSWERS_NAME,
    FIDELITY_NAME,
    MANIFEST_NAME,
    REPLAYS_NAME,
    Manifest,
    read_manifest,
)
from emix.results.run import Run
from emix.results.table import to_csv
from emix.runs.folder import RunFolder
from emix.runs.record import Done
from emix.schema import Record, WithShared, read_record, write_record
from emix.stats.curves import Curve
from emix.study.params import PARAMS_FILE, read_params
from emix.study.plan import make_plan
from emix.study.published_policies import median_policies, write_policies
from emix.study.replays import tasks_without_their_best
from emix.study.runs import REPORTS, STUDIES
from emix.study.sequential import SequentialStudy
from emix.wording import listed

FORMAT = 2  # stores equal versions once
PROVENANCE_NAME = "provenance.json"
VERDICTS_NAME = "verdicts.csv"


class RunRecord(Record):
    task: int  # its place among the tasks, whose definitions are long and shared by many runs
    done: Done


class Provenance(WithShared):
    """What the manifest leaves out of each finished run's config.json and done.json."""

    format: int = FORMAT
    tasks: list[Task]
    runs: dict[str, RunRecord]  # by the run's folder


def publish(study_folder: Path, out: Path, policies_of: str | None = None) -> Manifest:
    """Copy a collected study to `out`. It ships weights only for the question `policies_of`."""
    results = load_results(study_folder)
    (manifest,) = results.manifests
    table = study_folder / Path(manifest.table).name
    if not _finished(manifest):
        raise EmixError(f"No run of {manifest.study} had finished when {table} was collected.")
    _refuse_loss(results, study_folder, out)
    policies = median_policies(results, policies_of) if policies_of else {}
    provenance = _provenance(manifest)
    answers, verdicts = [answer.record() for answer in results.answers()], to_csv(results.verdicts())
    command = f"emix report {shlex.quote(_as_readers_see(out))} --out {REPORTS / manifest.study}"

    # The manifest goes first: it marks the folder as ours, should this be cut short and repeated.
    write_record(out / MANIFEST_NAME, manifest.model_copy(update={"command": command}))
    write_record(out / PROVENANCE_NAME, provenance)
    write_json(out / ANSWERS_NAME, answers)
    if results.papers:
        write_text(out / VERDICTS_NAME, verdicts)
    else:
        (out / VERDICTS_NAME).unlink(missing_ok=True)
    for path in (table, *study_folder.glob(FIDELITY_NAME), *_replays(results, study_folder, out)):
        copy_file(path, out / path.relative_to(study_folder))
    if policies:
        write_policies(policies, out)
    return manifest


def read_provenance(folder: Path) -> Provenance:
    path = folder / PROVENANCE_NAME
    if not path.exists():
        raise EmixError(f"{folder} is not a published study: it has no {PROVENANCE_NAME}.")
    return read_record(Provenance, path)


def _as_readers_see(out: Path) -> str:
    """A path outside the project means nothing to a reader, and may give away a user's name."""
    path, project = out.absolute(), Path.cwd()
    return str(path.relative_to(project)) if path.is_relative_to(project) else path.name


def _replays(results: Results, study_folder: Path, out: Path) -> list[Path]:
    """A published replay cannot be made again without its weights, so a lesser one must not replace it."""
    published = {path.stem for path in out.glob(f"{REPLAYS_NAME}/*.html")}
    kept = published and published & tasks_without_their_best(results)
    made = study_folder.glob(f"{REPLAYS_NAME}/*.html")  # empty where a task has no policy to play
    return [path for path in made if path.stem not in kept and path.stat().st_size]


def _finished(manifest: Manifest) -> list[str]:
    return list(dict.fromkeys(run.folder for run in manifest.runs if run.status == "finished"))


def _provenance(manifest: Manifest) -> Provenance:
    tasks: list[Task] = []
    runs = {}
    for folder in _finished(manifest):
        config, done = RunFolder(folder).finished()
        if config.task not in tasks:
            tasks.append(config.task)
        runs[folder] = RunRecord(task=tasks.index(config.task), done=done)
    return Provenance(tasks=tasks, runs=runs)


def require_collected(study: str) -> None:
    """Refuse results that were collected for another study than today's, or before their conditions."""
    if not ((study_folder := STUDIES / study) / MANIFEST_NAME).exists():
        raise EmixError(f"{study_folder} has no results yet. Run the study, or `emix collect`, first.")
    if not PARAMS_FILE.exists() or study not in (params := read_params()).studies:
        return
    plan = make_plan(params, study)
    collected, planned = read_manifest(study_folder), SequentialStudy(plan).advance().plan
    then = {(run.folder, run.algorithm): run.as_run() for run in collected.runs}
    now = {(run.folder.as_posix(), run.label): run.as_run() for run in planned.runs}
    differences = [f"only params.yaml has {run.title}" for key, run in now.items() if key not in then][:1]
    differences += [f"only the results have {run.title}" for key, run in then.items() if key not in now][:1]
    differences += ["their questions differ"] * (tuple(collected.questions) != plan.questions)
    differences += ["their conditions differ"] * (tuple(collected.conditions) != plan.conditions)
    differences += ["their descriptions differ"] * (collected.description != plan.description)
    if differences:
        raise EmixError(
            f"The study {plan.study} in params.yaml and its results in {study_folder} differ: "
            f"{'; '.join(differences)}. Run the study, or `emix collect {plan.study}`, first."
        )
    # A restored run has no weights, so it could never make up for its conditions.
    finished = set(map(Path, _finished(collected)))
    if due := [run.title for run in planned.jobs if run.folder in finished and planned.unevaluated(run)]:
        raise EmixError(
            f"Still to be evaluated under the study's conditions: {listed(due)}. "
            f"Run `snakemake conditions --cores all --config study={study}`, and then `emix collect {study}`."
        )


def _refuse_loss(results: Results, study_folder: Path, out: Path) -> None:
    """A publication may be the only record of its runs, so only one that holds them all may replace it."""
    if not out.exists():
        return
    if not out.is_dir() or out.samefile(study_folder):
        raise EmixError(f"{out} cannot take a publication. Give --out a folder of its own.")
    if not (out / MANIFEST_NAME).exists():
        if any(path.name != "README.md" for path in out.iterdir()):
            raise EmixError(f"{out} holds other files. Give --out a new or empty folder.")
        return
    manifest, now = read_manifest(out), {run.folder: run for run in results.runs}
    # If publishing was cut short, there may be no table yet.
    logged = read_results([out])[0] if (out / Path(manifest.table).name).exists() else []
    curves = {run.folder: run.curves for run in logged}
    faults = [
        fault
        for run in (entry.as_run() for entry in manifest.runs)
        if run.has_ended and (fault := _change_to(run, curves.get(run.folder, {}), now.get(run.folder)))
    ]
    if faults:
        raise EmixError(
            f"{out} holds runs that {study_folder} lacks or has changed: {len(faults):,}. For one, "
            f"{faults[0]}. Use another --out, or delete that folder first."
        )


def _change_to(published: Run, curves: Mapping[str, Curve], run: Run | None) -> str:
    if not run or run.status != published.status:
        return f"{published.title} {published.status} there, and is {run.status if run else 'left out'} here"
    is_same = all(np.array_equal(curve, run.curves.get(metric, ())) for metric, curve in curves.items())
    return "" if is_same else f"{published.title} has other numbers here"
