"""Play a trained policy and write its episodes as one HTML page."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader

from emix.envs.battle.env import BattleEnv
from emix.envs.conditions.wrapper import under
from emix.envs.grid.board import GridEnv
from emix.envs.protocol import BatchEnv
from emix.envs.tasks import interface_of, task_options
from emix.errors import EmixError
from emix.replay.scenes import BattleScene, GridScene, Scene
from emix.runs.folder import RunFolder
from emix.training.policy import Policy, load_policy

MAX_POSITIONS = 1_000_000  # units times frames, which makes a page of about 20 MB


def replay_page(
    path: Path,
    episodes: int,
    seed: int,
    *,
    task: str | None = None,
    inputs: str | None = None,
    config: Path | None = None,
    trust: bool = False,
    at_step: int | None = None,
    condition: str | None = None,
    changed: Mapping[str, Any] | None = None,
    name: str = "",
    chosen_as: str = "",
) -> str:
    """The episodes are those of `seed` and the seeds after it, however they turn out."""
    if interface_of(task or "") or _runs_user_code(RunFolder(path)):
        raise EmixError(
            f"{path} plays a PettingZoo or Gymnasium task. Only battles and grid tasks can be drawn."
        )
    options = task_options(changed or {})
    policy = load_policy(
        path, task, inputs=inputs, config=config, backend="sim", trust=trust, at_step=at_step, options=options
    )
    with closing(policy.task.open(episodes)) as env:
        assert isinstance(env, BattleEnv | GridEnv)
        scene = BattleScene(env) if isinstance(env, BattleEnv) else GridScene(env)
        with under(env, condition) as disturbed:
            played = _record(policy, disturbed, scene, list(range(seed, seed + episodes)))
    changes = [*filter(None, [condition]), *(f"task.{key}={value}" for key, value in options.items())]
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(
        title=f"{name or (policy.run[0].algorithm if policy.run else path.name)} on {policy.task.name}",
        about=chosen_as + _about(policy, env) + f" Under {', '.join(changes)}." * bool(changes),
        replay=scene.stage() | {"episodes": played},
    )


def _runs_user_code(run: RunFolder) -> bool:
    return run.weights_file.exists() and run.finished()[0].task.runs_user_code


def _about(policy: Policy, env: BatchEnv) -> str:
    not_the_game = ", not in StarCraft II" if isinstance(env, BattleEnv) else ""
    played = f"Played greedily in the simulator ({env.version}){not_the_game}."
    if not policy.run:
        return f"A PyMARL checkpoint. {played}"
    config, done = policy.run
    steps = policy.at_step or done.steps
    about = f"Seed {config.seed}, {steps:,} steps under the protocol {config.protocol}. {played}"
    if config.task.name != policy.task.name:
        about += f" The policy was trained on {config.task.name}."
    if config.backend == "sc2":
        about += " The policy was trained in StarCraft II."
    elif done.env_version != env.version:
        about += f" The policy was trained under {done.env_version}."
    return about


def _record(policy: Policy, env: BatchEnv, scene: Scene, seeds: list[int]) -> list[dict[str, Any]]:
    episodes: list[dict[str, Any]] = [{"seed": seed, "frames": []} for seed in seeds]
    live, returns, positions = np.ones(len(seeds), bool), np.zeros(len(seeds)), 0

    def on_step() -> None:
        nonlocal positions
        for slot in np.flatnonzero(live).tolist():
            returns[slot] += env.reward[slot]
            frame: dict[str, Any] = scene.frame(slot) | {"score": round(float(returns[slot]), 2)}
            episodes[slot]["frames"].append(frame)
            positions += len(frame["units"])
        if positions > MAX_POSITIONS:
            raise EmixError(
                f"The replay passes the limit of {MAX_POSITIONS:,} positions. Try fewer --episodes."
            )
        live[:] = env.running

    policy.play(env, np.array(seeds, np.uint64), on_step)
    for slot, (episode, won, terminated) in enumerate(zip(episodes, env.won, env.terminated, strict=True)):
        episode["cast"] = list(map(asdict, scene.cast(slot)))
        ended = "lost" if env.spec.has_wins else "finished"
        episode["ending"] = "won" if won else ended if terminated else "time limit"
    return episodes
