from pathlib import Path
from typing import Annotated

import typer

from emix.cli.plan import StudyName


def command(
    study: StudyName = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default, published/STUDY.")] = None,
) -> None:
    """Copy a study's results, settings and verdicts to a small folder that others can read and verify."""
    from emix.schema import check_name
    from emix.study.params import read_params
    from emix.study.publication import PUBLISHED, publish
    from emix.study.runs import STUDIES

    name = check_name(study or read_params().study)
    out = out or PUBLISHED / name
    manifest = publish(STUDIES / name, out)
    finished = sum(entry.status == "finished" for entry in manifest.runs)
    typer.echo(f"{out} holds {finished:,} of the study's {len(manifest.runs):,} runs.")
