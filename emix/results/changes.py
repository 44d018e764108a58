"""Settings as a table holds them: those that make a run a variant, and those that sway a comparison."""

import re
from collections.abc import Mapping

# No protocol sets these. They are repeated from the settings classes, which need torch.
# A test holds the two together.
SWITCHES: dict[str, dict[str, object]] = {
    "emix": {
        "beta": 0.01,
        "beta_tuning": "fixed",
        "soft_target": False,
        "surprise_frozen": False,
        "surprise_output": "softplus",
        "target_mixers": 2,
    },
    "emix_as_printed": {"beta": 0.01, "beta_tuning": "fixed", "target_mixers": 2},
    "emix_2020": {"beta": 0.01},
    "smirl_qmix": {"smirl_formula": "berseth"},
}

# Known to move scores whatever the algorithm. The names are ours, PyMARL's and EPyMARL's.
THOSE_THAT_MATTER = {
    *("epsilon_start", "epsilon_finish", "epsilon_anneal_time"),
    *("lr", "optimiser", "optimizer", "gamma", "td_lambda", "standardise_returns", "standardise_rewards"),
    *("batch_size", "batch_size_run", "parallel_episodes", "buffer_size"),
    *("target_update_interval", "target_update_interval_or_tau"),
    *("hidden_dim", "rnn_hidden_dim", "use_rnn", "obs_agent_id", "obs_last_action"),
    *("difficulty", "reward_sparse", "prob_obs_enemy", "test_episodes", "test_nepisode", "test_greedy"),
}


def settings_that_matter(settings: Mapping[str, object]) -> str:
    kept = {key: value for key, value in settings.items() if key in THOSE_THAT_MATTER}
    return changes_text(
        {key: value for key, value in kept.items() if re.fullmatch(r"[\w.+-]{1,40}", as_text(value))}
    )


def switched(algorithm: str, settings: Mapping[str, object]) -> dict[str, object]:
    usual = SWITCHES.get(algorithm, {})
    return {key: settings[key] for key in usual if settings.get(key, usual[key]) != usual[key]}


def changes_text(changes: Mapping[str, object]) -> str:
    return " ".join(f"{key}={as_text(changes[key])}" for key in sorted(changes))


def as_text(value: object) -> str:
    """Spell a setting's value as labels and the table's `changes` do."""
    if isinstance(value, bool):
        return str(value).lower()
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
