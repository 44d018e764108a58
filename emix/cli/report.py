from pathlib import Path
from typing import Annotated

import typer


def command(
    tables: Annotated[
        list[Path], typer.Argument(metavar="TABLE...", help="Results tables, or studies' folders.")
    ],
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
) -> None:
    """Render the HTML report of one or more results tables."""
    from emix.analysis.site import build_report

    build_report(tables, out, baseline=baseline, fidelity=fidelity, replays=replays)
    typer.echo(f"Open {out / 'index.html'}")
