from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo

from emix.errors import EmixError


def command(
    run: Annotated[Path, Argument(help="A finished run folder.")],
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("replay.html"),
    episodes: Annotated[int, Option(min=1, max=20)] = 3,
    seed: Annotated[int, Option(min=0, max=2**32, help="The seed of the first episode.")] = 0,
) -> None:
    """Animate a trained run's greedy policy in one self-contained HTML file."""
    from emix.files import write_text
    from emix.training.folder import RunFolder

    if out.is_dir():
        raise EmixError(f"{out} is a folder. Give --out the name of an HTML file.")
    RunFolder(run).finished()  # refuse a wrong folder before torch is loaded

    from emix.replay.page import replay_page

    write_text(out, replay_page(run, episodes, seed))
    echo(f"Wrote {out}")
