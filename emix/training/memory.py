"""How much memory a run can need, and whether this machine has it."""

import ctypes
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from emix.envs.protocol import EnvSpec
from emix.errors import EmixError
from emix.training.record import RunConfig

PROCESS_BYTES = 500_000_000  # Python, torch and numba, while compiling
EPISODE_OVERHEAD_BYTES = 1000
# What an update holds for each slot and agent, in hidden layers: activations, gradients and copies.
HIDDEN_LAYERS_PER_ROW = 16
RECORDED_LAYERS_PER_ROW = 6  # PPO keeps three, and joining a rollout's slots copies them
EMIX = ("emix", "emix_as_printed", "emix_2020")
MAX_SIDE_BY_SIDE = 64  # episodes, unless a family of tasks has a limit of its own
# Battles end well before their limit, and a large buffer is packed to about half its size.
USUAL_BATTLE_SHARE = 0.3


def memory_needed(config: RunConfig, share_of_limit: float = 1.0) -> int:
    """Return the bytes needed if episodes last this share of the time limit. By default, an upper bound."""
    spec = config.task.spec()
    settings: dict[str, Any] = config.settings
    steps, batch_size, parallel = settings["steps"], settings["batch_size"], settings["parallel_episodes"]
    longest = round(share_of_limit * spec.episode_limit) + 1
    # SMiRL stores a mean and a deviation beside each state.
    state_size = spec.state_size * (3 if settings.get("smirl_formula") == "berseth" else 1)
    slot = spec.n_agents * (4 * spec.obs_size + spec.n_actions + 8) + 4 * state_size + 4
    # The tests in progress, and the copies that surprise is measured on.
    tests = min(settings["test_episodes"], MAX_SIDE_BY_SIDE) * longest * 2 * slot

    if "batch_steps" in settings:  # on-policy: one batch, and what acting recorded
        slot += spec.n_agents * 4 * settings["rnn_hidden_dim"] * RECORDED_LAYERS_PER_ROW
        episodes = max(batch_size, settings["batch_steps"]) + parallel
        stored = in_batch = max(batch_size * longest, 2 * settings["batch_steps"]) + parallel * longest
    else:
        episodes = min(settings["buffer_size"], steps + parallel)
        stored = min(episodes * longest, steps + episodes + parallel * longest)
        in_batch = min(batch_size * longest, stored)
    # To measure its gradient's distance from QMIX's, EMIX holds two batches at once.
    update = in_batch * (slot + 4 * _floats_in_update(config, spec)) * (2 if config.algorithm in EMIX else 1)
    buffer = (stored + parallel * longest) * slot + episodes * EPISODE_OVERHEAD_BYTES
    return PROCESS_BYTES + buffer + update + tests


def _floats_in_update(config: RunConfig, spec: EnvSpec) -> int:
    """Return what an update holds for each slot, beside the slot itself."""
    settings: dict[str, Any] = config.settings
    per_agent = settings["rnn_hidden_dim"] * HIDDEN_LAYERS_PER_ROW
    if "ppo_epoch" in settings:  # the inputs of both networks: joined, cut into chunks and standardised
        per_agent += 3 * (spec.state_size + 2 * (spec.obs_size + spec.n_actions + spec.n_agents))
    if (
        config.algorithm in EMIX and settings.get("surprise_depth", 1) > 1
    ):  # no kernel has these layers, so torch keeps them all
        per_agent += 2 * settings["surprise_hidden_dim"] * (2 * settings["surprise_depth"] + 2)
    heads = 3 * settings.get("num_kernel", 0) * settings.get("adv_hypernet_embed", 0)
    return spec.n_agents * per_agent + 2 * heads * settings.get("adv_hypernet_layers", 0)


def require_memory(config: RunConfig) -> None:
    """Refuse a run whose usual need is more than there is. The upper bound would refuse runs that fit."""
    is_battle = config.task.family in ("battle", "sc2")
    needed, present = memory_needed(config, USUAL_BATTLE_SHARE if is_battle else 1.0), memory_present()
    if needed > present:
        keys = ("batch_size", "batch_steps") if "batch_steps" in config.settings else ("buffer_size",)
        sizes = " and ".join(f"{key}={config.settings[key]}" for key in keys)
        raise EmixError(
            f"With {sizes} this run needs about {needed / 1e9:.1f} GB "
            f"of memory, and it may use only {present / 1e9:.1f} GB here. "
            f"Lower {' or '.join(keys)}, or use a larger machine."
        )


def memory_present() -> int:
    """Return the machine's memory, or the limit of this container or cluster job if that is lower."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            file = "memory.limit_in_bytes" if controllers else "memory.max"
            for level in (Path(group), *Path(group).parents):
                with suppress(OSError, ValueError):
                    limits.append(int(Path(f"/sys/fs/cgroup/{controllers}/{level}/{file}").read_text()))
    return min(limits)


def keep_freed_memory() -> None:
    """Stop glibc from returning each update's arrays to the system, only to fault them in again."""
    trim_threshold, mmap_threshold = -1, -3
    with suppress(OSError, AttributeError):
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_threshold, 32 << 20)
        libc.mallopt(trim_threshold, 256 << 20)


def release_freed_memory() -> None:
    """Return the gaps that updates' arrays leave between stored episodes, which would otherwise add up."""
    with suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
