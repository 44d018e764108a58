"""The memory and time that a run's job asks for. Each retry asks for more."""

import math

from emix.study.cost import Cost
from emix.training.memory import memory_present
from emix.training.record import RunConfig

# On a cluster a job shares its allocation with two Snakemake processes, which have imported torch.
CLUSTER_BYTES = 1_000_000_000
TIME_MARGIN = 2.0
START_MINUTES = 10  # covers compiling the kernels
# Allowances for StarCraft II. They are guesses, not measurements.
GAME_BYTES = 2_000_000_000
GAME_SECONDS_PER_STEP = 0.02


def memory_mb(config: RunConfig, cost: Cost, attempt: int, on_cluster: bool) -> int:
    if not on_cluster:  # a run whose upper bound is more than the machine has gets all of it
        return min(cost.memory_bytes, memory_present()) >> 20
    size = cost.memory_bytes + CLUSTER_BYTES + GAME_BYTES * (config.backend == "sc2")
    return (size + size * (attempt - 1) // 2) >> 20


def minutes(config: RunConfig, cost: Cost, attempt: int) -> int:
    seconds = cost.cpu_seconds
    if config.backend == "sc2":
        seconds += GAME_SECONDS_PER_STEP * int(str(config.settings["steps"]))
    return math.ceil((START_MINUTES + TIME_MARGIN * seconds / 60) * (attempt + 1) / 2)
