"""Retrain one run of a published study, and set the result beside what was published."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from emix.errors import EmixError, unknown_name
from emix.results.grouping import group_runs
from emix.results.groups import Group
from emix.results.manifest import MANIFEST_NAME, RunEntry, read_manifest, table_in
from emix.results.names import METRIC_LABELS
from emix.results.reading import read_tables
from emix.results.spelling import tidy
from emix.schema import parse
from emix.stats.curves import Curve, final_score
from emix.study.publication import PROVENANCE_NAME, read_provenance
from emix.training.folder import Row
from emix.training.record import RunConfig
from emix.training.verify import Original
from emix.wording import number

KIND = ["backend", "protocol", "task", "algorithm"]


class PublishedRows:
    """A publication's table, run by run."""

    def __init__(self, folder: Path) -> None:
        self._path = table_in(folder)
        self._table = read_tables([self._path])
        self._places = self._table.groupby(KIND, observed=True).indices

    def of_all_seeds(self, entry: RunEntry) -> pd.DataFrame:
        kind = tuple(tidy(column, getattr(entry, column)) for column in KIND)
        return self._table.iloc[self._places.get(kind, [])]

    def of(self, entry: RunEntry) -> list[Row]:
        table = self.of_all_seeds(entry)
        own = table[table["seed"] == entry.seed]
        if own.empty:
            raise EmixError(f"{self._path} has no rows of {entry.folder}.")
        return list(zip(own["step"].tolist(), own["metric"].tolist(), own["value"].tolist(), strict=True))


def published_run(
    folder: Path, algorithm: str, task: str, seed: int, protocol: str | None
) -> tuple[Original, Group]:
    """Return the run, and the published seeds of its algorithm on its task."""
    provenance = read_provenance(folder)
    entry = _choose(read_manifest(folder / MANIFEST_NAME).runs, algorithm, task, seed, protocol)
    record = provenance.runs.get(entry.folder)
    if not record or not 0 <= record.task < len(provenance.tasks):
        raise EmixError(f"{folder / PROVENANCE_NAME} has no whole record of {entry.folder}.")
    fields = {
        "algorithm": entry.base,
        "task": provenance.tasks[record.task],
        **entry.model_dump(include={"backend", "protocol", "seed"}),
        # Those with a dot are the task's, and its definition holds them.
        "settings": {key: value for key, value in entry.settings.items() if "." not in key},
    }
    config = parse(RunConfig, fields, folder / MANIFEST_NAME)

    rows, done = PublishedRows(folder), record.done
    original = Original(folder / MANIFEST_NAME, config, done, rows.of(entry), done.weights_sha256)
    return original, group_runs(rows.of_all_seeds(entry))[0]


def beside_published(rows: Sequence[Row], seed: int, group: Group) -> str:
    """Describe the retrained run's final score, for when its bytes differ and only scores can be compared."""
    points = [(step, value) for step, metric, value in rows if metric == group.metric]
    if not points or points[-1][0] < group.steps:
        return "The retraining did not reach the last step, so it has no final score."
    scale = group.scale
    again = scale * final_score(Curve(*map(np.array, zip(*points, strict=True))))
    published = ", ".join(
        f"{number(scale * score)}{' (this seed)' * (run.seed == seed)}"
        for run, score in zip(group.runs, group.scores, strict=True)
    )
    metric = METRIC_LABELS[group.metric].lower()
    return f"Final {metric} ({group.scope.label}): {number(again)}. Published: {published}."


def _choose(runs: Sequence[RunEntry], algorithm: str, task: str, seed: int, protocol: str | None) -> RunEntry:
    wanted = {"algorithm": algorithm, "task": task, "protocol": protocol, "seed": str(seed)}
    for key, value in wanted.items():
        offered = list(dict.fromkeys(str(getattr(run, key)) for run in runs))
        if value is not None and value not in offered:
            raise unknown_name(f"published {key}", value, offered)
        # Without a choice, it is the protocol that the study names first.
        runs = [run for run in runs if str(getattr(run, key)) == (value or offered[0])]
    if runs[0].status != "finished":
        raise EmixError(f"That run was published as {runs[0].status}. {runs[0].reason}".strip())
    return runs[0]
