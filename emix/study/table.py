"""Read the folders of planned runs into one results table."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from emix.errors import EmixError
from emix.results.manifest import RunEntry
from emix.study.manifest import with_state
from emix.study.run_state import damaged
from emix.study.runs import PlannedRun
from emix.training.folder import RunFolder
from emix.training.record import DIVERGED

LABELS = ("backend", "protocol", "task", "algorithm", "base", "changes")


class TableReader:
    """It reads a run that has ended only once, however often it is asked."""

    def __init__(self) -> None:
        self._metrics: dict[str, int] = {}
        self._ended: dict[tuple[str, str], tuple[RunEntry, np.ndarray | None]] = {}

    def read(self, planned: Sequence[RunEntry]) -> tuple[list[RunEntry], pd.DataFrame]:
        """Return what became of each run, and the rows of those that finished."""
        found = [self._ended.get((entry.folder, entry.algorithm)) or self._read(entry) for entry in planned]
        finished = [entry for entry, rows in found if rows is not None]
        runs = [rows for _, rows in found if rows is not None]
        return [entry for entry, _ in found], _table(finished, runs, list(self._metrics))

    def has_ended(self, run: PlannedRun) -> bool:
        """Whether the run had finished or diverged when it was last read."""
        return (run.folder.as_posix(), run.label) in self._ended

    def _read(self, planned: RunEntry) -> tuple[RunEntry, np.ndarray | None]:
        entry, rows = with_state(planned), None
        try:
            if entry.status == "finished":
                rows = _read_metrics(entry, self._metrics)
        except EmixError as error:
            entry = entry.model_copy(
                update={"status": "failed", "reason": damaged(Path(entry.folder), error)}
            )
        if rows is not None or DIVERGED in entry.reason:
            self._ended[entry.folder, entry.algorithm] = entry, rows
        return entry, rows


def _table(entries: list[RunEntry], runs: list[np.ndarray], metrics: list[str]) -> pd.DataFrame:
    # Text is stored as codes: the paper study has ten million rows.
    rows = np.concatenate([np.empty((0, 3)), *runs])
    labels = pd.DataFrame({name: [getattr(entry, name) for entry in entries] for name in LABELS}, dtype=str)
    labels["version"] = [entry.versions["environment"] for entry in entries]
    labels = labels.assign(status="finished").astype("category")
    labels["seed"] = np.array([entry.seed for entry in entries], np.int64)
    table = labels.take(np.repeat(np.arange(len(runs)), list(map(len, runs)))).reset_index(drop=True)
    metric = pd.Categorical.from_codes(rows[:, 1].astype(int), pd.Index(metrics, dtype=str))
    return table.assign(step=rows[:, 0].astype(np.int64), metric=metric, value=rows[:, 2])


def _read_metrics(entry: RunEntry, codes: dict[str, int]) -> np.ndarray:
    """Return a finished run's rows as (step, the metric's code, value)."""
    rows = RunFolder(entry.folder).whole_metrics(entry.settings["steps"])
    return np.array([(step, codes.setdefault(metric, len(codes)), value) for step, metric, value in rows])
