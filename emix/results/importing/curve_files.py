"""Read files of bare curves: JSON of [step, value] pairs, the SMAC paper's run data, and NumPy arrays."""

from pathlib import Path

import numpy as np

from emix.envs.tasks import map_names
from emix.errors import EmixError
from emix.files import read_json
from emix.results.importing import numbers
from emix.results.importing.logged_run import Hints, LoggedRun, checked_whole, finite
from emix.results.importing.marl_eval import entries_of, read_marl_eval
from emix.results.importing.run_names import seeds_of
from emix.results.importing.sacred import metric_name
from emix.results.spelling import tidy

MAX_ARRAY_VALUES = 10_000_000
SMAC_PAPER_LEVELS = 4  # map, algorithm, metric and run, above the pairs


def read_json_runs(path: Path, hints: Hints) -> list[LoggedRun]:
    document = leaf = read_json(path)
    if isinstance(document, list):
        return [_lone_curve(path, hints, _pairs(document, str(path)))]
    depth = 0
    while isinstance(leaf, dict) and leaf:
        leaf, depth = next(iter(leaf.values())), depth + 1
    is_smac_papers = depth == SMAC_PAPER_LEVELS and isinstance(leaf, list)
    return _smac_paper(document, path) if is_smac_papers else read_marl_eval(document, path)


def read_array(path: Path, hints: Hints) -> LoggedRun:
    try:
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, OSError, SyntaxError):
        raise EmixError(
            f"{path} is not a NumPy array of numbers. Pickled objects are never opened."
        ) from None
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiu" or np.squeeze(values).ndim > 1:
        raise EmixError(f"{path} should hold one curve of numbers. Save each run's in a file of its own.")
    if values.size > MAX_ARRAY_VALUES:
        raise EmixError(f"{path} holds more than {MAX_ARRAY_VALUES:,} values.")
    if hints.step_interval is None:
        raise EmixError(f"{path} holds no steps. Give the steps between its values with --step-interval.")
    checked_whole("last step", hints.first_step + hints.step_interval * values.size)
    points = enumerate(values.ravel().tolist())
    curve = {hints.first_step + hints.step_interval * n: float(v) for n, v in points if finite(v) is not None}
    return _lone_curve(path, hints, curve)


def _lone_curve(path: Path, hints: Hints, curve: dict[int, float]) -> LoggedRun:
    if not (metric := hints.labels.get("metric") or hints.defaults.get("metric")):
        raise EmixError(f"{path} does not say what its values are. Give --metric, such as win_rate.")
    return LoggedRun(str(path), {}, {metric: curve} if curve else {})


def _smac_paper(document: object, path: Path) -> list[LoggedRun]:
    runs = []
    for task, algorithms in entries_of(document, str(path)):
        where = {"task": task} | ({"backend": "sc2"} if tidy("task", task) in map_names() else {})
        for algorithm, metrics in entries_of(algorithms, f"{path}, {task[:80]!r}"):
            origin = f"{path}, {f'{task}/{algorithm}'[:200]!r}"
            curves: dict[str, dict[str, dict[int, float]]] = {}
            for metric, named in entries_of(metrics, origin):
                for name, pairs in entries_of(named, origin):
                    if curve := _pairs(pairs, f"{origin}, {name[:80]!r}"):
                        curves.setdefault(name, {})[metric_name(metric)] = curve
            for (name, own), seed in zip(curves.items(), seeds_of(list(curves)), strict=True):
                runs.append(
                    LoggedRun(f"{origin}, {name[:80]!r}", where | {"algorithm": algorithm, "seed": seed}, own)
                )
    return runs


def _pairs(points: object, origin: str) -> dict[int, float]:
    """Read [step, value], or TensorBoard's [wall time, step, value]."""
    if not isinstance(points, list) or not all(
        isinstance(each, list) and len(each) in (2, 3) for each in points
    ):
        raise EmixError(f"{origin} should be a list of [step, value] or of [wall time, step, value].")
    curve = {checked_whole(f"step in {origin}", step): finite(_number(value)) for *_, step, value in points}
    return {step: value for step, value in curve.items() if value is not None}


def _number(value: object) -> object:
    """JSON has no NaN, so some writers put it, or all their numbers, in quotes."""
    exact = numbers.exact(value, ".") if isinstance(value, str) else None
    return value if exact is None else float(exact)
