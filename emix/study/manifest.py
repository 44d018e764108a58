"""Describe a plan as a manifest, and fill in what became of its runs."""

from pathlib import Path

from emix.git import commit_of
from emix.study.outcome import outcome_of
from emix.study.runs import Plan, PlannedRun
from emix.tables.changes import changes_text
from emix.tables.manifest import Manifest, RunEntry

TABLE_NAME = "results.csv.gz"


def planned_manifest(plan: Plan) -> Manifest:
    """Return the manifest of a study that has not begun. It changes only when the plan does."""
    return Manifest(
        table=TABLE_NAME,
        study=plan.study,
        description=plan.description,
        command=f"snakemake --cores all --config study={plan.study}",
        runs=[_planned_entry(run) for run in plan.runs],
    )


def with_outcomes(planned: Manifest) -> Manifest:
    return planned.model_copy(update={"runs": list(map(_with_outcome, planned.runs)), "commit": _commit()})


def _planned_entry(run: PlannedRun) -> RunEntry:
    config = run.config
    return RunEntry(
        backend=config.backend,
        protocol=config.protocol,
        task=config.task.name,
        algorithm=run.label,
        base=run.base,
        changes=changes_text(run.changes),
        seed=config.seed,
        folder=run.folder.as_posix(),
        status="missing",
        settings=config.settings | {key: value for key, value in run.overrides.items() if "." in key},
    )


def _with_outcome(entry: RunEntry) -> RunEntry:
    outcome = outcome_of(Path(entry.folder))
    if not (done := outcome.done):
        status = "failed" if outcome.state == "failed" else "missing"
        return entry.model_copy(update={"status": status, "reason": outcome.reason})
    versions = done.versions | {"environment": done.env_version}
    return entry.model_copy(
        update={"status": "finished", "cpu_seconds": done.cpu_seconds, "versions": versions}
    )


def _commit() -> str | None:
    """Return the commit of the study's folder, which in a checkout is also that of the code."""
    return commit_of(Path()) or None
