from pathlib import Path
from typing import Annotated

import typer

from emix.cli.plan import StudyName


def command(
    study: StudyName = None,
    # The workflow passes the plan that it began with, in case params.yaml or the code has changed since.
    plan: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Gather a study's finished runs into its results table, and list the others in its manifest."""
    from emix.schema import check_name
    from emix.study.collect import collect
    from emix.study.manifest import planned_manifest
    from emix.study.plan import plan_study
    from emix.study.runs import STUDIES
    from emix.tables.manifest import read_manifest

    planned = read_manifest(plan) if plan else planned_manifest(plan_study(study))
    out = STUDIES / check_name(planned.study)
    manifest = collect(planned, out)
    finished = sum(entry.status == "finished" for entry in manifest.runs)
    typer.echo(f"{out / manifest.table} holds {finished:,} of the study's {len(manifest.runs):,} runs.")
