"""Play a trained run and write its episodes as one HTML page."""

from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader

from emix.envs.battle.env import BattleEnv
from emix.envs.grid.board import GridEnv
from emix.envs.protocol import BatchEnv
from emix.errors import EmixError
from emix.replay.scenes import BattleScene, GridScene, Scene
from emix.training.folder import RunFolder
from emix.training.trained import Trained, load_trained

MAX_POSITIONS = 1_000_000  # units times frames, which makes a page of about 20 MB


def replay_page(run: Path, episodes: int, seed: int) -> str:
    """The episodes are those of `seed` and the seeds after it, however they turn out."""
    config, done = RunFolder(run).finished()
    if config.task.family == "pettingzoo":
        raise EmixError(f"{run} is a run on a PettingZoo task. Only battles and grid tasks can be drawn.")
    trained = load_trained(run, backend="sim")
    with closing(trained.task.open(episodes)) as env:
        assert isinstance(env, BattleEnv | GridEnv)
        scene = BattleScene(env) if isinstance(env, BattleEnv) else GridScene(env)
        played = _record(trained, env, scene, list(range(seed, seed + episodes)))
    origin = f"Played greedily in the simulator ({env.version}), not in StarCraft II."
    if isinstance(env, GridEnv):
        origin = f"Played greedily in the simulator ({env.version})."
    if config.backend == "sc2":
        origin += " The policy was trained in StarCraft II."
    elif done.env_version != env.version:
        origin += f" The policy was trained under {done.env_version}."
    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return templates.get_template("page.html").render(
        title=f"{config.algorithm} on {config.task.name}",
        about=f"Seed {config.seed}, {done.steps:,} steps under the protocol {config.protocol}. {origin}",
        replay=scene.stage() | {"episodes": played},
    )


def _record(trained: Trained, env: BatchEnv, scene: Scene, seeds: list[int]) -> list[dict[str, Any]]:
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

    trained.play(env, np.array(seeds, np.uint64), on_step)
    for episode, won, terminated in zip(episodes, env.won, env.terminated, strict=True):
        ended = "lost" if env.spec.has_wins else "finished"
        episode["ending"] = "won" if won else ended if terminated else "time limit"
    return episodes
