from typing import Annotated

import typer

from emix.cli.plan import StudyName


def command(
    study: StudyName = None,
    runs: Annotated[bool, typer.Option("--runs", help="List every run with its folder.")] = False,
) -> None:
    """Show which of a study's runs are done, running or failed, and the time left."""
    from emix.study.plan import plan_study
    from emix.study.status import Status, costs_of

    plan = plan_study(study)
    status = Status.read(plan, costs_of(plan))
    for run, outcome in status.runs:
        if runs or outcome.state == "running":
            typer.echo(f"{outcome.state:<8}{outcome.share_done:>4.0%}  {run.title}  {run.folder}")
    typer.echo("\n".join([*status.failures(), status.line()]))
