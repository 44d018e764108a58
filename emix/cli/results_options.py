"""What the commands that read results share."""

from pathlib import Path
from typing import Annotated

import typer

Tables = Annotated[
    list[Path], typer.Argument(metavar="TABLE...", help="Results tables, or studies' folders.")
]
AtStep = Annotated[
    int | None,
    typer.Option(min=0, metavar="N", help="Score every run, finished or not, as if it had ended at step N."),
]
