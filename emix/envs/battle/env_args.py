"""SMAC's settings, with its names and defaults."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field

from emix.errors import EmixError
from emix.schema import Record, parse

# These concern only the game's process.
IGNORED = ("game_version", "replay_dir", "replay_prefix", "window_size_x", "window_size_y", "debug")
# The simulator has no counterpart of any other value.
FIXED = {"difficulty": "7", "obs_terrain_height": False, "heuristic_ai": False, "heuristic_rest": False}

Reward = Annotated[float, Field(ge=-1e6, le=1e6, strict=True)]


class EnvArgs(Record):
    step_mul: int = Field(default=8, ge=1, le=256)
    move_amount: float = Field(default=2.0, gt=0, le=16)
    continuing_episode: bool = False
    obs_all_health: bool = True
    obs_own_health: bool = True
    obs_last_action: bool = False
    obs_pathing_grid: bool = False
    obs_timestep_number: bool = False
    obs_instead_of_state: bool = False
    state_last_action: bool = True
    state_timestep_number: bool = False
    reward_sparse: bool = False
    reward_only_positive: bool = True
    reward_death_value: float = Field(default=10.0, ge=0, le=1e6)
    reward_win: float = Field(default=200.0, ge=0, le=1e6)
    reward_defeat: Reward = 0.0
    reward_negative_scale: Reward = 0.5
    reward_scale: bool = True
    reward_scale_rate: float = Field(default=20.0, ge=1e-6, le=1e6, strict=True)


def parse_env_args(options: Mapping[str, Any]) -> EnvArgs:
    return parse(EnvArgs, without_idle(options, FIXED, IGNORED), "The task's settings")


def without_idle(
    options: Mapping[str, Any], fixed: Mapping[str, Any], ignored: Sequence[str]
) -> dict[str, Any]:
    """Drop the options that change nothing here, and refuse another value of one that is fixed."""
    for key, only in fixed.items():
        if str(options.get(key, only)) != str(only):
            raise EmixError(f"emix supports only {key}={only}, not {str(options[key])[:40]}.")
    return {key: value for key, value in options.items() if key not in ignored and key not in fixed}
