"""The program that holds the game's environment, so that a hung game can be killed without harm to the run.

It is run as a script and imports nothing of emix. Its first argument is smac or smacv2, and it imports only
that package: with both in one process, pysc2 finds every map twice. With no second argument it does no more.
"""

import random
import sys
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import numpy as np


class NoSilentRestart:
    def full_restart(self) -> None:
        # The package would relaunch in silence, and pass the broken episode off as a defeat.
        raise ConnectionError("the game stopped answering or reported an error")


class NoWipe:
    """Makes smacv2 hide just the enemies that an agent may not see, and not all those with lower ids too."""

    def get_obs_agent(self: Any, agent_id: int, **options: Any) -> Any:
        observe = super().get_obs_agent  # type: ignore[misc]
        observe(agent_id, **options)  # for the enemies that the agent spots
        may_see, self.obs_enemies = self.obs_enemies, np.ones_like(self.obs_enemies)
        obs = observe(agent_id, **options)
        self.obs_enemies = may_see
        start, (count, size) = self.get_obs_move_feats_size(), self.get_obs_enemy_feats_size()
        obs[start : start + count * size].reshape(count, size)[may_see[:, agent_id] == 0] = 0
        return obs


def serve(environment: type, connection: Connection) -> None:
    """Answer each list of actions with a step, and each dictionary with a reset."""
    arguments, max_reward = connection.recv()
    mends = (NoSilentRestart,) if arguments.pop("obs_wipe_bug", True) else (NoSilentRestart, NoWipe)
    game = type("Game", (*mends, environment), {})(**arguments)
    while True:
        request = connection.recv()
        try:
            outcome: Any = None
            if isinstance(request, dict):
                obs = _reset(game, request)
                # Both packages add to this the health of the first enemies that they see, once or more.
                game.max_reward = max_reward
            else:
                outcome = game.step(request)
                obs = game.get_obs()
            connection.send((outcome, obs, game.get_state(), game.get_avail_actions()))
        except Exception as error:
            connection.send(f"{type(error).__name__}: {error}")


def _reset(game: Any, episode: dict[str, Any]) -> Any:
    if not episode:
        game.reset()
        return game.get_obs()
    # smacv2's spotting draws from the global generators, and a second look could show more than the first.
    seed = episode.pop("seed")
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    return game.reset(episode)[0]


if __name__ == "__main__":
    found = import_module(f"{sys.argv[1]}.env").StarCraft2Env
    if sys.argv[2:]:
        serve(found, Connection(int(sys.argv[2])))
