"""Gather a study's runs into its results table, its manifest, and the summaries that DVC tracks."""

from pathlib import Path

import numpy as np
import pandas as pd

from emix.analysis import final_scores, mean_curves
from emix.errors import EmixError
from emix.files import write_json, write_text
from emix.study.manifest import with_outcomes
from emix.study.outcome import damaged
from emix.tables import write_table
from emix.tables.manifest import MANIFEST_NAME, Manifest, RunEntry
from emix.training.folder import RunFolder

SCORES_NAME = "scores.json"
CURVES_NAME = "curves.csv"
LABELS = ("backend", "protocol", "task", "algorithm", "base", "changes")


def collect(planned: Manifest, out: Path) -> Manifest:
    """Write the study's files into `out`. Runs are taken from the plan, never from what lies on disk."""
    manifest = with_outcomes(planned)
    metric_codes: dict[str, int] = {}
    entries, rows = [], []
    for entry in manifest.runs:
        try:
            if entry.status == "finished":
                rows.append(_read_metrics(entry, metric_codes))
        except EmixError as error:
            entry = entry.model_copy(
                update={"status": "failed", "reason": damaged(Path(entry.folder), error)}
            )
        entries.append(entry)
    manifest = manifest.model_copy(update={"runs": entries})
    table = _table([entry for entry in entries if entry.status == "finished"], rows, list(metric_codes))
    scores, curves = _nested(final_scores(table)), _with_panels(mean_curves(table))
    write_table(table, out / manifest.table)
    write_json(out / SCORES_NAME, scores)
    write_text(out / CURVES_NAME, curves.to_csv(index=False, lineterminator="\n", float_format="%.6g"))
    write_json(out / MANIFEST_NAME, manifest.model_dump(mode="json"))
    return manifest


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
    folder = RunFolder(entry.folder)
    rows = folder.metrics()
    if not rows or rows[-1][0] != entry.settings["steps"]:
        raise EmixError(f"{folder.metrics_file} ends before the run's last step.")
    return np.array([(step, codes.setdefault(metric, len(codes)), value) for step, metric, value in rows])


def _nested(scores: pd.DataFrame) -> dict[str, object]:
    """Key the scores by backend, protocol, task and algorithm, which `dvc metrics` joins with dots."""
    nested: dict = {}
    mixed = scores.duplicated(["backend", "protocol", "task", "algorithm"], keep=False)
    for row, several_versions in zip(scores.to_dict("records"), mixed, strict=True):
        backend = f"{row['backend']} {row['version']}" if several_versions else row["backend"]
        of_task = nested.setdefault(backend, {}).setdefault(row["protocol"], {}).setdefault(row["task"], {})
        of_task[row["algorithm"]] = {
            row["metric"].removeprefix("test/"): round(row["mean"], 4),
            "n": row["n"],
        }
    return nested


def _with_panels(curves: pd.DataFrame) -> pd.DataFrame:
    """Add the title of the panel in which `dvc plots` draws each row."""
    titles = [
        f"{row.task}: {row.metric} ({row.backend} {row.version}, {row.protocol})"
        for row in curves.itertuples()
    ]
    return curves.assign(panel=titles)
