"""Read the folders that `emix train` writes, as plain data."""

from pathlib import Path
from typing import Any

from emix.errors import EmixError
from emix.files import MAX_JSON_BYTES, read_json, read_text
from emix.schema import check_format
from emix.tables import numbers
from emix.tables.changes import changes_text, switched
from emix.tables.parts import Run
from emix.training.record import RUN_FORMAT


def read_run_folder(folder: Path, config: dict[str, Any]) -> Run:
    check_format(config, RUN_FORMAT, folder / "config.json")
    task = config["task"]
    labels = {key: config.get(key) for key in ("backend", "protocol", "algorithm")} | {
        "task": task.get("name")
    }
    for key, label in labels.items():
        if not isinstance(label, str):
            raise EmixError(f"{folder / 'config.json'} is damaged: it names no {key}.")
    labels |= {"seed": config.get("seed"), "status": "unfinished"}
    if (folder / "done.json").exists():
        done = read_json(folder / "done.json")
        check_format(done, RUN_FORMAT, folder / "done.json")
        labels |= {"status": "finished", "version": str(done.get("env_version", ""))}
    settings = config.get("settings")
    settings = {**(settings if isinstance(settings, dict) else {}), "task": task.get("definition")}
    if changes := switched(config["algorithm"], settings):
        labels |= {"base": config["algorithm"], "changes": changes_text(changes)}
    return Run(str(folder), labels, _curves(folder / "metrics.csv", labels["status"] == "finished"), settings)


def _curves(path: Path, finished: bool) -> dict[str, dict[int, float]]:
    curves: dict[str, dict[int, float]] = {}
    if not finished and not (path.exists() and path.stat().st_size):
        return curves
    lines = read_text(path, MAX_JSON_BYTES).split("\n")
    # A run in progress may be halfway through its last line.
    for number, line in enumerate(lines[1:] if finished else lines[1:-1], 2):
        if not line.strip():
            continue
        step, _, rest = line.partition(",")
        metric, _, value = rest.rpartition(",")
        try:
            if value.strip().lower() in numbers.BLANKS:
                raise EmixError("the value is missing.")
            curves.setdefault(metric, {})[numbers.whole("step", step, ".")] = numbers.value(value, ".")
        except EmixError as error:
            raise EmixError(f"{path}, line {number}: {error}") from None
    return curves
