import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, echo


def command(
    run: Annotated[Path, Argument(help="A finished run folder.")],
    backend: Annotated[str | None, Option(help="sim or sc2. By default, the one it was trained on.")] = None,
    episodes: Annotated[int, Option(min=1, max=1_000_000)] = 320,
    seed: Annotated[int, Option(min=0)] = 0,
    trust: Annotated[bool, Option("--trust", help="Import the task's module that the folder names.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Play a trained run's greedy policy, on the simulator or on StarCraft II."""
    from scipy.stats import binomtest

    from emix.training.loop import Purpose, episode_seeds, random_stream
    from emix.training.rollout import Player
    from emix.training.trained import load_trained, open_env

    trained = load_trained(run, backend, trust)
    with closing(open_env(trained.task, episodes)) as env:
        player = Player(env, trained.agent)
        outcomes = player.evaluate(episode_seeds(random_stream(seed, Purpose.EVALUATE), episodes))
        version = env.version
    mean_return, mean_length, win_rate = (sum(column) / episodes for column in zip(*outcomes, strict=True))

    if as_json:
        result = {
            "task": trained.task.name,
            "trained_on": trained.config.backend,
            "backend": trained.task.backend,
            "version": version,
            "episodes": episodes,
            "lost_episodes": player.lost_episodes,
            "win_rate": win_rate if env.spec.has_wins else None,
            "return": mean_return,
            "episode_length": mean_length,
        }
        echo(json.dumps(result))
        return
    echo(f"{trained.task.name}, trained on {trained.config.task.source}")
    echo(f"{episodes} greedy episodes on {trained.task.source}, version {version}")
    if env.spec.has_wins:
        low, high = binomtest(sum(outcome.won for outcome in outcomes), episodes).proportion_ci()
        echo(f"win rate {win_rate:.1%} (exact 95% interval {low:.1%} to {high:.1%})")
    echo(f"mean return {mean_return:.2f}, mean length {mean_length:.1f}")
    if player.lost_episodes:
        echo(f"{player.lost_episodes} more were lost to crashes of the game, and played again")
