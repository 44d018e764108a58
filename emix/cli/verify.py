from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, echo


def command(
    run: Annotated[Path, Argument(help="A finished run folder.")],
    trust: Annotated[
        bool, Option("--trust", help="Import the algorithm or task that the folder names.")
    ] = False,
) -> None:
    """Train a run again from its config.json, and say whether the results are the same."""
    from emix.training.folder import RunFolder
    from emix.training.verify import verify

    mismatch, changes = verify(RunFolder(run), trust)
    echo(f"Differs: {mismatch}" if mismatch else "Matches: the same metrics and weights, byte for byte.")
    echo(
        "Since the run was made: " + ("; ".join(changes) or "no change in code, libraries or processor") + "."
    )
    if mismatch:
        raise Exit(1)
