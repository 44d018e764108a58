from pathlib import Path
from typing import Annotated

import typer


def command(
    tables: Annotated[
        list[Path], typer.Argument(metavar="TABLE...", help="Results tables, or studies' folders.")
    ],
    baseline: Annotated[
        str | None, typer.Option(help="The algorithm that the others are tested against.  [default: qmix]")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object per task and algorithm.")
    ] = False,
) -> None:
    """Test each algorithm's final scores against a baseline's, task by task."""
    from emix.analysis.terminal import print_comparison

    print_comparison(tables, baseline, as_json)
