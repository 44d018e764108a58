"""How much memory a run can need, and whether this machine has it."""

import ctypes
from contextlib import suppress
from pathlib import Path

import psutil

from emix.errors import EmixError
from emix.training.record import RunConfig

PROCESS_BYTES = 500_000_000  # Python, torch and numba, while compiling
EPISODE_OVERHEAD_BYTES = 1000
# What an update holds for each slot and agent, in hidden layers: activations, gradients and copies.
HIDDEN_LAYERS_PER_ROW = 16
# Battles end well before their limit, and a large buffer is packed to about half its size.
USUAL_BATTLE_SHARE = 0.3


def memory_needed(config: RunConfig, share_of_limit: float = 1.0) -> int:
    """Return the bytes needed if episodes last this share of the time limit. By default, an upper bound."""
    spec = config.task.spec()
    steps, buffer_size, batch_size, parallel, hidden = (
        int(str(config.settings[key]))
        for key in ("steps", "buffer_size", "batch_size", "parallel_episodes", "rnn_hidden_dim")
    )
    # SMiRL stores a mean and a deviation beside each state.
    state_size = spec.state_size * (3 if config.settings.get("smirl_formula") == "berseth" else 1)
    slot = spec.n_agents * (4 * spec.obs_size + spec.n_actions + 8) + 4 * state_size + 4
    longest = round(share_of_limit * spec.episode_limit) + 1
    episodes = min(buffer_size, steps + parallel)
    stored = min(episodes * longest, steps + episodes + parallel * longest)
    update = min(batch_size * longest, stored) * (slot + spec.n_agents * 4 * hidden * HIDDEN_LAYERS_PER_ROW)
    return PROCESS_BYTES + (stored + parallel * longest) * slot + episodes * EPISODE_OVERHEAD_BYTES + update


def require_memory(config: RunConfig) -> None:
    """Refuse a run whose usual need is more than there is. The upper bound would refuse runs that fit."""
    is_battle = config.task.family in ("battle", "sc2")
    needed, present = memory_needed(config, USUAL_BATTLE_SHARE if is_battle else 1.0), memory_present()
    if needed > present:
        raise EmixError(
            f"With buffer_size={config.settings['buffer_size']} this run needs about {needed / 1e9:.1f} GB "
            f"of memory, and it may use only {present / 1e9:.1f} GB here. "
            "Lower buffer_size, or use a larger machine."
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
