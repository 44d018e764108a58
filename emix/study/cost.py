"""Estimate what a run costs, by counting each kind of work from its settings and its task's sizes.

The prices were fitted to 661 simulator runs on one core of an Intel Xeon (Ice Lake): 634 of the survey, and
27 short ones of other algorithms, settings and maps. PPO's rest on the short ones alone. `emix plan --help`
says how well they fit. To refit them to your own machine:

    python benchmarks/fit_costs.py results/runs
"""

import math
from dataclasses import dataclass
from typing import Any

from emix.built_in import entry_of
from emix.envs.protocol import EnvSpec
from emix.runs.record import RunConfig
from emix.training.memory import PROCESS_BYTES, memory_needed

START_SECONDS = 3.0
# CPU seconds for one unit of each kind of work, as benchmarks/fit_costs.py fitted them
SECONDS_PER_UNIT = {
    "agent_steps": 2.8e-06,
    "unit_pairs": 5.4e-08,
    "updates": 0.0022,
    "critic_steps": 0.0015,
    "agent_products": 3.7e-11,
    "mixer_products": 1.7e-10,
    "surprise_products": 5.2e-11,
    "critic_products": 1.1e-10,
    "recorded_steps": 0.0008,
    "policy_products": 4.5e-11,
}
EVALUATION_SECONDS_PER_AGENT_STEP = 4e-06
# For StarCraft II itself. They are guesses, not measurements.
GAME_BYTES = 2_000_000_000
GAME_SECONDS_PER_STEP = 0.02
BATTLE_LENGTH = 0.4  # as a share of the time limit, which other tasks mostly reach
BYTES_PER_EVALUATION = 500
PLAIN_SURPRISE_2020 = 100  # what its narrow layers cost in plain torch, counted as entries of the state
# What one of their weights costs, counted in ordinary ones. Set from short runs beside QMIX's.
ENTITY_AGENT_FACTOR = QTRAN_ENCODING_FACTOR = 4


@dataclass(frozen=True)
class Cost:
    cpu_seconds: float
    memory_bytes: int
    disk_bytes: int  # once finished
    checkpoint_bytes: int  # while training


def estimate(config: RunConfig) -> Cost:
    spec, memory = config.task.spec(), memory_needed(config)
    settings: dict[str, Any] = config.settings
    units, on_game = work(config, spec), config.backend == "sc2"
    seconds = sum(SECONDS_PER_UNIT[kind] * count for kind, count in units.items())
    seconds += on_game * GAME_SECONDS_PER_STEP * units["agent_steps"] / spec.n_agents
    weights = sum(_weights(config, spec).values())
    evaluations = settings["steps"] // settings["test_interval"] + 1
    return Cost(
        cpu_seconds=START_SECONDS + seconds,
        memory_bytes=memory + on_game * GAME_BYTES,
        disk_bytes=4 * weights + BYTES_PER_EVALUATION * evaluations,
        checkpoint_bytes=memory - PROCESS_BYTES,
    )


def evaluation_seconds(config: RunConfig, episodes: int) -> float:
    spec = config.task.spec()
    steps = episodes * _episode_length(spec)
    on_game = GAME_SECONDS_PER_STEP * (config.backend == "sc2")
    return steps * (spec.n_agents * EVALUATION_SECONDS_PER_AGENT_STEP + on_game)


def work(config: RunConfig, spec: EnvSpec) -> dict[str, float]:
    """Count each kind of work in the run."""
    settings: dict[str, Any] = config.settings
    steps = settings["steps"]
    length = _episode_length(spec)
    intervals = steps / settings["test_interval"]
    tests = intervals + 1 + (settings.get("final_test_factor", 1) - 1) * (intervals // 10 + 1)
    test_steps = tests * settings["test_episodes"] * length
    weights = _weights(config, spec)
    weights["agent"] *= ENTITY_AGENT_FACTOR if settings.get("agent") == "entity" else 1
    units = spec.n_agents + spec.entities.obs_enemies.count if spec.entities else 0
    playing = dict.fromkeys(SECONDS_PER_UNIT, 0.0) | {
        "agent_steps": (steps + test_steps) * spec.n_agents,
        "unit_pairs": (steps + test_steps) * units**2,  # the simulator's targets and collisions
    }
    if "batch_steps" in settings:  # on-policy
        epochs = settings.get("ppo_epoch", 1)
        return playing | {
            "updates": epochs * steps / max(settings["batch_steps"], settings["batch_size"] * length),
            "recorded_steps": steps / settings["parallel_episodes"],
            "policy_products": epochs * steps * spec.n_agents * (weights["agent"] + weights["critic"]),
        }
    updates = steps / length / settings["episodes_per_update"]
    replayed = steps * settings["batch_size"] / settings["episodes_per_update"]
    return playing | {
        "updates": updates,
        "critic_steps": updates * length / settings.get("critic_slots_per_step", math.inf),
        "agent_products": replayed * spec.n_agents * weights["agent"],
        "mixer_products": replayed * weights["mixer"],
        "surprise_products": replayed * (weights["surprise_state"] + spec.n_agents * weights["surprise"]),
        "critic_products": replayed * spec.n_agents * weights["critic"],
    }


def _episode_length(spec: EnvSpec) -> float:
    return spec.episode_limit * (BATTLE_LENGTH if spec.has_wins else 1)


def _weights(config: RunConfig, spec: EnvSpec) -> dict[str, int]:
    """Count the weights of each network. A user's own algorithm is taken to be like QMIX, or like MAPPO."""
    settings: dict[str, Any] = config.settings
    agents, actions, state = spec.n_agents, spec.n_actions, spec.state_size
    hidden = settings["rnn_hidden_dim"]
    embed, hyper = settings.get("mixing_embed_dim", 0), settings.get("hypernet_embed", 0)
    surprise, critic = settings.get("surprise_hidden_dim", 0), settings.get("critic_hidden_dim", 0)
    mixer_state = state * (3 if settings.get("smirl_formula") == "berseth" else 1)
    mixer = 2 * mixer_state * (hyper + embed) + hyper * embed * (agents + 1)
    weights = {
        "agent": hidden * (spec.obs_size + 2 * actions + agents + 6 * hidden),
        "mixer": mixer if entry_of(config.algorithm).has_mixer else 0,
        "surprise_state": surprise * state,
        "surprise": surprise * 6 * settings.get("surprise_embed_dim", 0),
        "critic": critic * (state + spec.obs_size + 2 * agents * actions + critic),
    }
    if settings.get("agent") == "entity":
        weights["agent"] = 12 * hidden**2
    if config.algorithm == "qtran":
        encoding = QTRAN_ENCODING_FACTOR * agents * (hidden + actions) ** 2
        weights["mixer"] = 2 * embed * (state + embed) + encoding
    elif config.algorithm == "ow_qmix":
        central = settings["central_mixing_embed_dim"]
        weights["agent"] *= 2
        weights["mixer"] += 2 * central * (state + central)
    elif config.algorithm == "qplex":
        heads, width = settings["num_kernel"], settings["adv_hypernet_embed"]
        deeper = 3 * max(0, settings["adv_hypernet_layers"] - 2) * width
        weights["mixer"] = 2 * hyper * state + heads * width * (3 * state + agents * (actions + 2) + deeper)
    elif config.algorithm == "emix_2020":
        weights["surprise_state"] = surprise * (state + PLAIN_SURPRISE_2020)
    elif config.algorithm in ("emix", "emix_as_printed"):
        deeper = (settings["surprise_depth"] - 1) * surprise**2
        weights["surprise_state"] += deeper
        weights["surprise"] += 2 * deeper
    elif "batch_steps" in settings:
        weights["critic"] = weights["agent"] + hidden * state * (config.algorithm != "ippo")
    return weights
