from pathlib import Path
from typing import Annotated

import typer


def command(
    publication: Annotated[Path, typer.Argument(help="A folder that `emix publish` wrote.")],
    study: Annotated[
        str | None,
        typer.Option(help="The study that needs the runs. By default, the one that was published."),
    ] = None,
) -> None:
    """Take a publication's finished runs into a study, so that they are not trained again."""
    from emix.errors import EmixError
    from emix.results.manifest import MANIFEST_NAME, read_manifest
    from emix.study.plan import plan_study
    from emix.study.publication import read_provenance
    from emix.study.restore import restore
    from emix.wording import counted

    read_provenance(publication)  # refuses any other folder by name
    plan = plan_study(study or read_manifest(publication / MANIFEST_NAME).study)
    counts = restore(plan, publication)
    if not counts["restored"] + counts["here"]:
        raise EmixError(
            f"{publication} has no run of the study {plan.study}. To be the same, two runs need the same "
            "task, algorithm, seed and settings, and the same versions of the protocol and the simulator."
        )
    typer.echo(f"Restored {counted(counts['restored'], 'run')} of the study {plan.study}.")
    if counts["here"]:
        typer.echo(f"Left as found, since begun here: {counted(counts['here'], 'run')}.")
    if counts["unwanted"]:
        typer.echo(f"Not in the study: {counted(counts['unwanted'], 'published run')}.")
