"""A finished run's weights, and the greedy policy that they define. The algorithm is never imported."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import numpy as np
import torch

from emix.envs.protocol import BatchEnv
from emix.envs.tasks import FAMILY_MODULES, Task, find_task
from emix.errors import EmixError
from emix.learning.agent import Agent
from emix.learning.learner import Learner
from emix.learning.settings import Settings
from emix.schema import parse
from emix.training.folder import RunFolder
from emix.training.record import RunConfig
from emix.training.rollout import Outcome, Player
from emix.training.tensor_files import read_arrays, write_arrays

MAX_SIDE_BY_SIDE = 64


@dataclass(frozen=True)
class Trained:
    config: RunConfig
    task: Task
    agent: Agent

    def play(
        self, env: BatchEnv, seeds: np.ndarray, on_step: Callable[[], None] | None = None
    ) -> list[Outcome]:
        return Player(env, self.agent).evaluate(np.asarray(seeds, np.uint64), on_step)


def open_env(task: Task, wanted: int) -> BatchEnv:
    """Open the task for `wanted` episodes side by side, or for as many as its family can play."""
    family = import_module(FAMILY_MODULES[task.family])
    most = family.max_capacity(task.definition) if hasattr(family, "max_capacity") else MAX_SIDE_BY_SIDE
    return task.open(min(wanted, most))


def save_weights(folder: RunFolder, learner: Learner) -> None:
    online = {name: p for name, p in learner.named_parameters() if not name.startswith("target_")}
    write_arrays(folder.weights_file, {name: p.detach().cpu().numpy() for name, p in online.items()})


def load_trained(folder: Path | str, backend: str | None = None, trust: bool = False) -> Trained:
    """Load a run, to be played on its own back end or on `backend`."""
    run = RunFolder(folder)
    config, _ = run.finished()
    task = config.task
    require_trust(task.runs_user_code, trust, run.config_file)
    if backend not in (None, task.backend):
        task = find_task(task.name, str(backend), task.definition.get("env_args"))

    weights, _ = read_arrays(run.weights_file)
    settings = parse(Settings, {"rnn_hidden_dim": config.settings.get("rnn_hidden_dim")}, run.config_file)
    agent = Agent(task.spec(), settings)
    try:
        agent.load_state_dict({name: torch.tensor(weights[f"agent.{name}"]) for name in agent.state_dict()})
    except (KeyError, RuntimeError):
        raise EmixError(
            f"{run.weights_file} does not fit the standard agent network for {task.name}."
        ) from None
    return Trained(config, task, agent)


def require_trust(names_code: bool, trust: bool, source: Path) -> None:
    if names_code and not trust:
        raise EmixError(
            f"{source} names Python code to import, which a stored run may not make emix do. "
            "Read that file, and add --trust if you know the code."
        )
