"""W&B's export of a chart: a column "RUN - METRIC" for each curve, with __MIN and __MAX copies."""

from collections.abc import Sequence

from emix.errors import EmixError
from emix.results.importing import numbers
from emix.results.importing.logged_run import Hints
from emix.results.importing.run_names import named_seed, seeds_of, without_seed

SEPARATOR = " - "
COPIES = ("__MIN", "__MAX")


def wandb_chart(
    headings: Sequence[str], places: Sequence[int], rows: Sequence[Sequence[str]], hints: Hints, where: str
) -> tuple[list[int], dict[str, list[str]]] | None:
    """Return the columns of values, and the algorithm, seed and metric of each. None for any other table."""
    if not any(SEPARATOR in headings[place] and headings[place].endswith(COPIES) for place in places):
        return None
    curves = {}
    for place in places:
        run, _, metric = headings[place].rpartition(SEPARATOR)
        if run and not metric.endswith(COPIES) and not metric.startswith("_"):  # such as _step
            curves[place] = run.removeprefix("Name: "), metric
    for place, (run, _) in curves.items():
        copies = [headings.index(name) for end in COPIES if (name := headings[place] + end) in headings]
        if any(_differ([row[n] for n in (place, *copies) if n < len(row)]) for row in rows):
            raise EmixError(f"{where}: {run[:80]!r} is a mean over several runs. Export the chart ungrouped.")
    runs = sorted({run for run, _ in curves.values()})
    if "seed" in hints.labels and len(runs) > 1:
        raise EmixError(
            f"{where}: it holds {len(runs)} runs, which one --seed cannot stand for. Leave it out."
        )
    seeds = dict(zip(runs, seeds_of(runs), strict=True))
    spread = {
        "metric": [metric for _, metric in curves.values()],
        "seed": [str(seeds[run]) for run, _ in curves.values()],
    }
    if all(named_seed(run) is not None for run in runs):
        spread["algorithm"] = [without_seed(run) for run, _ in curves.values()]
    spread = {column: labels for column, labels in spread.items() if column not in hints.labels}
    kinds = [tuple(labels[n] for labels in spread.values()) for n in range(len(curves))]
    if len(set(kinds)) < len(kinds):
        raise EmixError(
            f"{where}: two of its curves would be one run's. Export one algorithm and metric at a time."
        )
    return list(curves), spread


def _differ(cells: Sequence[str]) -> bool:
    return any(len({numbers.exact(cell, mark) for cell in cells} - {None}) > 1 for mark in ".,")
