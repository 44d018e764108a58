"""What the names in a results table mean: algorithms, their variants, tasks and metrics."""

import re
from collections.abc import Mapping
from typing import Literal

from emix.built_in import BUILT_IN
from emix.envs.tasks import GRID_TASK

WIN_RATE = "test/win_rate"
RETURN = "test/return"
TRAIN_WIN_RATE = "train/win_rate"
METRIC_LABELS = {WIN_RATE: "Test win rate (%)", RETURN: "Test return"}

DEFAULT_BASELINE = "qmix"
ALGORITHM_LABELS = {name: algorithm.label for name, algorithm in BUILT_IN.items()}
BACKEND_LABELS = {"sim": "simulator", "sc2": "StarCraft II", "pettingzoo": "PettingZoo"}

PAPER_BETA = 0.01
BETA_KEYS = {"beta", "beta_tuning"}
ABLATION_KEYS = {
    "emix": {"target_mixers", "surprise_frozen", "surprise_lr", "surprise_output", "soft_target"},
    "smirl_qmix": {"smirl_formula"},
}

Role = Literal["compared", "ablation", "beta"]
ROLES: tuple[Role, ...] = ("compared", "ablation", "beta")


def parse_changes(changes: str) -> dict[str, str]:
    return {key: value for key, _, value in (change.partition("=") for change in changes.split())}


def number_in(changes: Mapping[str, str], key: str) -> float | None:
    """Return a changed setting that is a plain decimal number, else None."""
    value = changes.get(key, "")
    return (
        float(value)
        if re.fullmatch(r"([0-9]{1,20}\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?", value)
        else None
    )


def role_of(base: str, changes: Mapping[str, str]) -> Role:
    """Say which page a variant belongs on. A change of anything else makes it a competitor of its own."""
    if not changes or base not in ABLATION_KEYS:
        return "compared"
    keys = set(changes)
    if base == "emix" and "beta" in keys:
        beta = number_in(changes, "beta")
        if beta is None:
            return "compared"
        if beta == 0:
            keys.remove("beta")
    if keys <= ABLATION_KEYS[base]:
        return "ablation"
    return "beta" if base == "emix" and keys <= BETA_KEYS else "compared"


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
