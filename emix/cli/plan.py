import os
from typing import Annotated

import typer

from emix.cli.start import lasting_objects

StudyName = Annotated[str | None, typer.Argument(help="By default, the one that params.yaml selects.")]


def command(
    study: StudyName = None,
    cores: Annotated[
        int | None, typer.Option(min=1, help="Runs at a time. By default, one per core.")
    ] = None,
) -> None:
    """Check a study, and print its runs, CPU-hours, peak memory and disk."""
    with lasting_objects():
        from emix.study.plan import plan_study
        from emix.study.pricing import describe_plan

        typer.echo(describe_plan(plan_study(study), cores or os.cpu_count() or 1))
