"""Evaluate a trained policy, perhaps under a condition."""

import json
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import numpy as np

from emix.envs.conditions.kinds import with_strength
from emix.envs.conditions.wrapper import code_of, under
from emix.envs.protocol import BatchEnv, episode_seeds
from emix.errors import EmixError
from emix.learning.network import AgentNetwork
from emix.results.manifest import ConditionEntry
from emix.results.run import split
from emix.runs.evaluations import evaluation_file, write_evaluation
from emix.runs.folder import RunFolder
from emix.schema import parse
from emix.training.policy import load_policy
from emix.training.process import reproducible_arithmetic
from emix.training.random_streams import Purpose, random_stream
from emix.training.rollout import Outcome, Player
from emix.training.trained import open_env


def evaluate(
    agent: AgentNetwork, env: BatchEnv, condition: str | None, seed: int, episodes: int
) -> tuple[list[Outcome], int]:
    """Play greedily. Return the outcomes, and how many more episodes were lost to crashes of the game."""
    with under(env, condition) as disturbed:
        player = Player(disturbed, agent)
        outcomes = player.evaluate(episode_seeds(random_stream(seed, Purpose.EVALUATE), episodes))
    return outcomes, player.lost_episodes


def conditions_in(text: str) -> list[ConditionEntry]:
    return [parse(ConditionEntry, entry, "--conditions") for entry in json.loads(text)]


def evaluate_run(folder: Path, task_reference: str, conditions: Sequence[ConditionEntry]) -> None:
    """Evaluate a study's run under each condition that it lacks. Runs of one seed meet the same episodes."""
    seed = RunFolder(folder).finished()[0].seed
    for alike in split(conditions, lambda each: (each.task, str(each.options))).values():
        if not (lacking := [each for each in alike if not evaluation_file(folder, each).exists()]):
            continue
        first = lacking[0]
        policy = load_policy(folder, first.task or task_reference, options=first.options, trust=True)
        with closing(open_env(policy.task, first.episodes)) as env, reproducible_arithmetic():
            for condition in lacking:
                if code_of(condition.kind) != condition.code:
                    raise EmixError(f"{condition.kind} changed after the study was planned. Start it again.")
                wrapper = condition.kind and with_strength(condition.kind, condition.strength)
                outcomes, _ = evaluate(policy.agent, env, wrapper, seed, condition.episodes)
                total, length, wins = np.mean(outcomes, axis=0).tolist()
                means = {"test/return": total, "test/episode_length": length}
                write_evaluation(
                    folder, condition, means | {"test/win_rate": wins} if env.spec.has_wins else means
                )
