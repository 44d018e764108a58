import json
from contextlib import closing
from typing import Annotated

from typer import Option, echo

from emix.cli.policy_options import (
    ConditionName,
    ConfigFile,
    Inputs,
    KeptStep,
    PolicyPath,
    TaskName,
    TaskOptions,
)
from emix.cli.start import lasting_objects
from emix.envs.conditions.kinds import in_full


def command(
    run: PolicyPath,
    task: TaskName = None,
    condition: ConditionName = None,
    assignments: TaskOptions = None,
    at_step: KeptStep = None,
    inputs: Inputs = None,
    config: ConfigFile = None,
    backend: Annotated[str | None, Option(help="sim or sc2. By default, the one it was trained on.")] = None,
    episodes: Annotated[int, Option(min=1, max=1_000_000)] = 320,
    seed: Annotated[int, Option(min=0)] = 0,
    trust: Annotated[bool, Option("--trust", help="Import the modules that the folder names.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with each episode's figures.")] = False,
) -> None:
    """Play a trained policy greedily, on the simulator or on StarCraft II."""
    condition = condition and in_full(condition)

    with lasting_objects():
        from scipy.special import betaincinv

        from emix.cli.assignments import parse_assignments
        from emix.envs.tasks import task_options
        from emix.training.evaluation import evaluate
        from emix.training.policy import load_policy
        from emix.training.trained import open_env

    options = task_options(parse_assignments(assignments or []))
    policy = load_policy(
        run,
        task,
        inputs=inputs,
        config=config,
        backend=backend,
        trust=trust,
        at_step=at_step,
        options=options,
    )
    trained, done = policy.run or (None, None)
    with closing(open_env(policy.task, episodes)) as env:
        outcomes, lost = evaluate(policy.agent, env, condition, seed, episodes)
        version = env.version
    mean_return, mean_length, win_rate = (sum(column) / episodes for column in zip(*outcomes, strict=True))

    if as_json:
        result = {
            "task": policy.task.name,
            "condition": condition,
            "task_options": options,
            "trained_on": trained.backend if trained else None,
            "trained_version": done.env_version if done else None,
            "at_step": at_step,
            "backend": policy.task.backend,
            "version": version,
            "episodes": episodes,
            "lost_episodes": lost,
            "win_rate": win_rate if env.spec.has_wins else None,
            "return": mean_return,
            "episode_length": mean_length,
            "returns": [float(outcome.total_reward) for outcome in outcomes],
            "episode_lengths": [int(outcome.length) for outcome in outcomes],
            "wins": [bool(outcome.won) for outcome in outcomes] if env.spec.has_wins else None,
        }
        echo(json.dumps(result))
        return
    if trained and done:
        kept = "" if at_step is None else f" for {at_step:,} steps"
        echo(f"{trained.task.name}, trained{kept} on {trained.task.source}, version {done.env_version}")
    else:
        echo(f"{policy.task.name}, a PyMARL checkpoint")
    elsewhere = f" of {policy.task.name}" if trained and trained.task.name != policy.task.name else ""
    echo(f"{episodes} greedy episodes{elsewhere} on {policy.task.source}, version {version}")
    if changes := [*filter(None, [condition]), *(assignments or [])]:
        echo(f"under {', '.join(changes)}")
    if env.spec.has_wins:
        # Clopper and Pearson's interval. scipy.stats has it, and takes a second to load.
        wins = sum(outcome.won for outcome in outcomes)
        low = betaincinv(wins, episodes - wins + 1, 0.025) if wins else 0.0
        high = betaincinv(wins + 1, episodes - wins, 0.975) if wins < episodes else 1.0
        echo(f"win rate {win_rate:.1%} (exact 95% interval {low:.1%} to {high:.1%})")
    echo(f"mean return {mean_return:.2f}, mean length {mean_length:.1f}")
    if lost:
        echo(f"{lost} more were lost to crashes of the game, and played again")
