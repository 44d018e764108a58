"""Read the folders that `emix train` writes, as plain data."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from emix.errors import EmixError
from emix.files import read_json
from emix.results.changes import changes_text, switched
from emix.results.importing.logged_run import LoggedRun
from emix.schema import check_format
from emix.training.folder import RunFolder
from emix.training.record import RUN_FORMAT, results_version, why_untrained


def read_run_folder(folder: Path, config: dict[str, Any]) -> LoggedRun:
    check_format(config, RUN_FORMAT, folder / "config.json")
    task = config["task"]
    labels = {key: config.get(key) for key in ("backend", "protocol", "algorithm")}
    labels["task"] = task.get("name")
    for key, label in labels.items():
        if not isinstance(label, str):
            raise EmixError(f"{folder / 'config.json'} is damaged: it names no {key}.")
    labels |= {"seed": config.get("seed"), "status": "unfinished"}
    settings = config.get("settings")
    settings = {**(settings if isinstance(settings, dict) else {}), "task": task.get("definition")}
    if (folder / "done.json").exists():
        done = read_json(folder / "done.json")
        check_format(done, RUN_FORMAT, folder / "done.json")
        version = results_version(str(done.get("env_version", "")), config["protocol"], settings)
        labels |= {"status": "finished", "version": version}
        reason = ""
        with suppress(LookupError, TypeError, ZeroDivisionError):  # the record does not say
            reason = why_untrained(settings, done["episodes"], done["steps"])
        if reason:
            raise EmixError(f"{folder} is not scored. {reason}")
    if changes := switched(config["algorithm"], settings):
        labels |= {"base": config["algorithm"], "changes": changes_text(changes)}
    curves: dict[str, dict[int, float]] = {}
    run, steps = RunFolder(folder), settings.get("steps")
    is_finished = labels["status"] == "finished"
    rows = run.whole_metrics(steps if isinstance(steps, int) else 0) if is_finished else run.metrics()
    for step, metric, value in rows:
        curves.setdefault(metric, {})[step] = value
    return LoggedRun(str(folder), labels, curves, settings)
