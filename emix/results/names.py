"""What the names in a results table mean: algorithms, sources, tasks and metrics."""

import re

from emix.built_in import BUILT_IN
from emix.envs.tasks import GRID_TASK

WIN_RATE = "test/win_rate"
RETURN = "test/return"
TRAIN_WIN_RATE = "train/win_rate"
METRIC_LABELS = {WIN_RATE: "Test win rate (%)", RETURN: "Test return"}

DEFAULT_BASELINE = "qmix"
ALGORITHM_LABELS = {name: algorithm.label for name, algorithm in BUILT_IN.items()}
BACKEND_LABELS = {"sim": "simulator", "sc2": "StarCraft II", "pettingzoo": "PettingZoo"}

PROTOCOL_NOTES = {
    "fast": "short runs with settings tuned for speed",
    "paper": "the learning settings of PyMARL, which the papers use",
}


def label_of(algorithm: str) -> str:
    return ALGORITHM_LABELS.get(algorithm, algorithm)


def parse_changes(changes: str) -> dict[str, str]:
    return {key: value for key, _, value in (change.partition("=") for change in changes.split())}


def prey_count(task: str) -> int | None:
    """Return the number of prey of a predator-prey task, else None."""
    match = re.fullmatch(GRID_TASK, task)
    if not match or not match[1]:
        return None
    return 3 if match[1] == "easy" else int(match[1])


def is_grid_task(task: str) -> bool:
    return re.fullmatch(GRID_TASK, task) is not None


def task_order(task: str) -> tuple[bool, int, str]:
    """Sort maps first, by their leading number, then the grid tasks by their prey."""
    if is_grid_task(task):
        return True, prey_count(task) or 10**9, task
    leading = re.match(r"[0-9]{1,9}", task)
    return False, int(leading[0]) if leading else 10**9, task
