"""Read an agent network that PyMARL saved, and lay its inputs out as ours are."""

import pickle
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from emix.envs.battle.env_args import EnvArgs
from emix.envs.protocol import EnvSpec
from emix.envs.tasks import Task, find_task, map_names
from emix.errors import EmixError, unknown_name
from emix.files import read_json
from emix.learning.agent import Agent
from emix.learning.settings import Settings
from emix.schema import Record, parse

AGENT_FILE = "agent.th"
MAX_BYTES = 256 << 20
# The blocks of the network's input, in PyMARL's order, which is also ours.
BLOCKS = ("obs", "last_action", "agent_id")
LAYOUTS = (BLOCKS, ("obs", "last_action"), ("obs", "agent_id"), ("obs",))
# PyMARL's name of each tensor, and ours. Its GRU is a cell, and ours a layer.
NAMES = {name: name for name in ("fc1.weight", "fc1.bias", "fc2.weight", "fc2.bias")} | {
    f"rnn.{name}": f"rnn.{name}_l0" for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
}


class Config(Record, extra="ignore"):
    """What a PyMARL run's config.json says about the network's input."""

    obs_last_action: bool | None = None
    obs_agent_id: bool | None = None
    env_args: dict[str, Any] = {}  # noqa: RUF012

    @property
    def task_options(self) -> dict[str, Any]:
        """Forks add keys of their own. One that changes the observation shows in the sizes."""
        known = [*EnvArgs.model_fields, "obs_terrain_height"]
        return {key: value for key, value in self.env_args.items() if key in known}

    def allows(self, layout: Sequence[str]) -> bool:
        flags = {"last_action": self.obs_last_action, "agent_id": self.obs_agent_id}
        return all(flag in (None, block in layout) for block, flag in flags.items())


def load_agent(
    path: Path, task: str | None, backend: str, inputs: str | Sequence[str] | None, config_file: Path | None
) -> tuple[Task, Agent]:
    """The map and the input's layout are those given, or the config's, or else the only ones that fit."""
    weights = read_weights(path)
    if config_file is None and (beside := path.with_name("config.json")).exists():
        config_file = beside
    config = parse(Config, read_json(config_file), config_file) if config_file else Config()
    layouts = [_parse_layout(inputs)] if inputs else list(filter(config.allows, LAYOUTS))
    named = config.env_args.get("map_name")
    # Any other name could be a file to read or a module to import, which a checkpoint may not ask for.
    if named and not task and named not in map_names():
        raise EmixError(f"{config_file} names the map {str(named)[:80]!r}, not one of SMAC's. Add --task.")
    reference = task or named or _only_fitting_map(path, weights, layouts)
    found = find_task(reference, backend, config.task_options)
    spec = found.spec()

    fitting = _fitting(weights, spec, layouts)
    if len(fitting) > 1:
        choices = " or ".join(f"--inputs {','.join(layout)}" for layout in fitting)
        raise EmixError(f"On {found.name}, two layouts of the input fit {path}. Add {choices}.")
    if not fitting:
        if others := _fitting(weights, spec, LAYOUTS):
            said = " or ".join(",".join(layout) for layout in layouts)
            raise EmixError(
                f"{'--inputs' if inputs else config_file} gives the inputs {said}, but on {found.name} "
                f"the sizes of {path} fit {','.join(others[0])}. If that is right, pass it with --inputs."
            )
        needs = ", ".join(f"{size} for {block}" for block, size in _block_sizes(spec).items())
        maps = [name for name in _fitting_maps(weights, LAYOUTS) if name != found.name]
        hint = (
            f"Its sizes fit {', '.join(maps)}."
            if maps
            else "If its observations differed, give its --config."
        )
        raise EmixError(
            f"{path} does not fit {found.name}. It has {_sizes(weights)}, and {found.name} has "
            f"{spec.n_actions} actions and inputs of {needs}. {hint}"
        )
    return found, _as_agent(weights, spec, fitting[0])


def read_weights(path: Path) -> dict[str, Tensor]:
    """Read a `torch.save`d state dict, or an .npz file of the same arrays. Neither can run code."""
    stored = _read_tensors(path)
    if not isinstance(stored, Mapping) or not all(isinstance(value, Tensor) for value in stored.values()):
        raise EmixError(f"{path} is not a network's weights. Give the {AGENT_FILE} of the checkpoint.")
    if any(str(name).startswith("hyper") for name in stored) or not stored:
        raise EmixError(f"{path} holds a mixer, which cannot act. Give the {AGENT_FILE} beside it.")
    if set(stored) != set(NAMES):
        odd = ", ".join(sorted(str(name)[:40] for name in set(stored) ^ set(NAMES))[:5])
        raise EmixError(f"{path} is not PyMARL's agent (fc1, a GRU cell rnn, fc2): it differs in {odd}.")
    weights = {name: stored[name].detach().to_dense().float() for name in NAMES}
    if any(weight.ndim != 1 + ("weight" in name) for name, weight in weights.items()):
        raise EmixError(f"{path} is not PyMARL's agent: its weights are not matrices and vectors.")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise EmixError(f"{path} holds weights that are not finite, as after a run has diverged.")
    return weights


def _read_tensors(path: Path) -> object:
    try:
        if _unpacked_size(path) > MAX_BYTES:
            raise EmixError(f"{path} is larger than the limit of {MAX_BYTES >> 20} MiB for a policy.")
        if path.suffix.lower() == ".npz":
            with np.load(path, allow_pickle=False) as arrays:
                return {name: torch.tensor(array) for name, array in arrays.items()}
        with warnings.catch_warnings(action="ignore"):  # about the pickle protocols of old files
            return torch.load(path, map_location="cpu", weights_only=True)
    except EmixError:
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise EmixError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # a damaged file fails in many ways, in pickle, zipfile and torch
        if isinstance(error, pickle.UnpicklingError) and "GLOBAL" in str(error):
            raise EmixError(
                f"{path} holds Python code or objects besides weights, and emix never runs a file's code. "
                "Save the network with torch.save(agent.state_dict(), path), as PyMARL does."
            ) from None
        raise EmixError(f"{path} is not a PyMARL checkpoint, or is cut short or corrupt.") from None


def _unpacked_size(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _parse_layout(inputs: str | Sequence[str]) -> tuple[str, ...]:
    blocks = inputs.lower().replace(",", " ").split() if isinstance(inputs, str) else inputs
    for block in blocks:
        if block not in BLOCKS:
            raise unknown_name("input", block, BLOCKS)
    if "obs" not in blocks or len(set(blocks)) != len(blocks):
        raise EmixError(f"The inputs should include obs, and name no block twice, as in {','.join(BLOCKS)}.")
    return tuple(blocks)


def _block_sizes(spec: EnvSpec) -> dict[str, int]:
    return dict(zip(BLOCKS, (spec.obs_size, spec.n_actions, spec.n_agents), strict=True))


def _sizes(weights: Mapping[str, Tensor]) -> str:
    return f"{len(weights['fc2.bias'])} actions and {weights['fc1.weight'].shape[1]} inputs"


def _fitting(
    weights: Mapping[str, Tensor], spec: EnvSpec, layouts: Sequence[Sequence[str]]
) -> list[Sequence[str]]:
    sizes, shape = _block_sizes(spec), (len(weights["fc2.bias"]), weights["fc1.weight"].shape[1])
    return [layout for layout in layouts if (spec.n_actions, sum(map(sizes.__getitem__, layout))) == shape]


def _fitting_maps(weights: Mapping[str, Tensor], layouts: Sequence[Sequence[str]]) -> list[str]:
    return [name for name in map_names() if _fitting(weights, find_task(name).spec(), layouts)]


def _only_fitting_map(path: Path, weights: Mapping[str, Tensor], layouts: Sequence[Sequence[str]]) -> str:
    maps = _fitting_maps(weights, layouts)
    if len(maps) != 1:
        fit = " and ".join(maps) or "none of SMAC's maps"
        raise EmixError(f"{path} has {_sizes(weights)}, which fit {fit}. Name its map with --task.")
    return maps[0]


def _as_agent(weights: Mapping[str, Tensor], spec: EnvSpec, layout: Sequence[str]) -> Agent:
    """A block that the network never read gets weights of 0."""
    sizes, first = _block_sizes(spec), weights["fc1.weight"]
    columns = dict(zip(layout, first.split([sizes[block] for block in layout], dim=1), strict=True))
    whole = [columns.get(block, torch.zeros(len(first), size)) for block, size in sizes.items()]
    state = {NAMES[name]: weight for name, weight in weights.items()} | {"fc1.weight": torch.cat(whole, 1)}
    agent = Agent(spec, parse(Settings, {"rnn_hidden_dim": len(first)}, "The policy"))
    try:
        agent.load_state_dict(state)
    except RuntimeError:
        raise EmixError("The policy's layers do not fit each other, so it is not PyMARL's agent.") from None
    return agent
