from pathlib import Path
from typing import Annotated

import typer

from emix.cli.results_options import AtStep, Tables


def command(
    tables: Tables,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The report's folder. Other files in it are kept.")
    ],
    baseline: Annotated[str, typer.Option(help="The algorithm that the others are tested against.")] = "qmix",
    fidelity: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Output of `emix fidelity`, in place of the shipped one."),
    ] = None,
    replays: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder of <task>.html files from `emix replay`.")
    ] = None,
    at_step: AtStep = None,
    notebook: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A notebook of your own, to run and link. May be repeated."),
    ] = None,
) -> None:
    """Render the HTML report of one or more results tables."""
    from emix.reporting.site import build_report

    build_report(
        tables,
        out,
        baseline=baseline,
        fidelity=fidelity,
        replays=replays,
        at_step=at_step,
        notebooks=notebook or [],
    )
    typer.echo(f"Open {out / 'index.html'}")
