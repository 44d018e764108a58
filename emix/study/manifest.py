"""Describe a plan as a manifest, and fill in what became of its runs."""

from hashlib import sha256
from pathlib import Path

from emix.results.changes import changes_text
from emix.results.manifest import Manifest, RunEntry
from emix.study.run_state import state_of
from emix.study.runs import Plan, PlannedRun
from emix.training.folder import RunFolder
from emix.training.record import results_version, why_untrained
from emix.training.restored import has_scores_only

TABLE_NAME = "results.csv.gz"


def planned_manifest(plan: Plan) -> Manifest:
    """Return the manifest of a study that has not begun. It changes only when the plan does."""
    return Manifest(
        table=TABLE_NAME,
        study=plan.study,
        description=plan.description,
        command=f"snakemake --cores all --config study={plan.study}",
        questions=list(plan.questions),
        runs=[_planned_entry(run) for run in plan.runs],
    )


def plan_digest(plan: Plan) -> str:
    """It changes with anything that params.yaml or the code decides about the study's table and reports."""
    text = planned_manifest(plan).model_dump_json() + str(plan.notebooks)
    return sha256(text.encode()).hexdigest()[:12]


def _planned_entry(run: PlannedRun) -> RunEntry:
    config = run.config
    return RunEntry(
        backend=config.backend,
        protocol=config.protocol,
        task=config.task.name,
        task_reference=run.task_reference if run.task_reference != config.task.name else "",
        algorithm=run.label,
        base=run.base,
        changes=changes_text(run.changes),
        seed=config.seed,
        folder=run.folder.as_posix(),
        status="missing",
        settings=config.settings | {key: value for key, value in run.overrides.items() if "." in key},
    )


def with_state(entry: RunEntry) -> RunEntry:
    state = state_of(Path(entry.folder))
    if not (done := state.done):
        status = "failed" if state.stage == "failed" else "missing"
        return entry.model_copy(update={"status": status, "reason": state.reason})
    if reason := why_untrained(entry.settings, done.episodes, done.steps):
        return entry.model_copy(update={"status": "untrained", "reason": reason})
    versions = done.versions | {
        "environment": results_version(done.env_version, entry.protocol, entry.settings)
    }
    # Its scores stand all the same.
    folder = RunFolder(entry.folder)
    fault = "" if has_scores_only(folder) else folder.fault_in_weights(done)
    return entry.model_copy(
        update={"status": "finished", "reason": fault, "cpu_seconds": done.cpu_seconds, "versions": versions}
    )
