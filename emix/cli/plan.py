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
    """Check a study, and print its runs, CPU-hours, peak memory and disk.

    Times are for one core of an Intel Xeon (Ice Lake). For nine in ten of the simulator runs that they were
    fitted to, the estimate is 0.6 to 1.3 times the measured time, and the worst is 0.4. Your own algorithm is
    taken to cost what QMIX does, or MAPPO if it is on-policy. The figures for StarCraft II are guesses.

    Memory is an upper bound, for a buffer full of episodes that reach the time limit.
    """
    with lasting_objects():
        from emix.study.plan import plan_study
        from emix.study.pricing import describe_plan

        typer.echo(describe_plan(plan_study(study), cores or os.cpu_count() or 1))
