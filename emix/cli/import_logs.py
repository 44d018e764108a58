"""`emix import`"""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class DecimalMark(StrEnum):
    point = "point"
    comma = "comma"


def command(
    paths: Annotated[
        list[Path],
        typer.Argument(
            help="Sacred folders, run folders, marl-eval JSON or CSV files. Folders are searched."
        ),
    ],
    out: Annotated[Path, typer.Option(help="The results table to write: .csv or .csv.gz.")],
    backend: Annotated[str | None, typer.Option(help="Where all the runs were played, such as sc2.")] = None,
    protocol: Annotated[str | None, typer.Option(help="A name for how all the runs were trained.")] = None,
    task: Annotated[str | None, typer.Option(help="The task of all the runs.")] = None,
    algorithm: Annotated[str | None, typer.Option(help="The algorithm of all the runs.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="The seed, for logs of one run.")] = None,
    metric: Annotated[
        str | None, typer.Option(help="What a CSV file's values are, such as win_rate.")
    ] = None,
    percent: Annotated[bool, typer.Option("--percent", help="Win rates run from 0 to 100.")] = False,
    decimal: Annotated[DecimalMark | None, typer.Option(help="The decimal mark, if it is in doubt.")] = None,
) -> None:
    """Make a results table from your own logs."""
    from emix.errors import EmixError
    from emix.results.assembly import IDENTITY
    from emix.results.importing.logged_run import Hints
    from emix.results.importing.logs import import_logs
    from emix.results.writing import write_table

    if out.is_dir():
        raise EmixError(f"--out {out} is a folder. Name a file, such as {out / 'results.csv'}.")
    given = {"backend": backend, "protocol": protocol, "task": task, "algorithm": algorithm}
    labels = {name: str(v) for name, v in {**given, "seed": seed, "metric": metric}.items() if v is not None}
    mark = {None: None, DecimalMark.point: ".", DecimalMark.comma: ","}[decimal]
    table, notes = import_logs(paths, Hints(labels, percent=percent, decimal=mark), out=out)
    write_table(table, out)
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    runs = table.groupby(IDENTITY, observed=True)["status"].first().reset_index()
    for (*scope, version), group in runs.groupby(["backend", "protocol", "version"], observed=True):
        counts = ", ".join(f"{n} {status}" for status, n in group["status"].value_counts().items() if n)
        typer.echo(f"Runs of backend {f'{scope[0]} {version}'.strip()}, protocol {scope[1]}: {counts}")
    typer.echo(f"Wrote {len(table):,} rows to {out}")
