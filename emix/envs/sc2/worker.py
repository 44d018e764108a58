"""The program that holds SMAC's environment, so that a hung game can be killed without harm to the run.

It is run as a script and imports nothing of emix. With no argument it only tries to import SMAC.
"""

import sys
from multiprocessing.connection import Connection
from typing import Any


def serve(connection: Connection) -> None:
    from smac.env import StarCraft2Env

    class Game(StarCraft2Env):
        def full_restart(self) -> None:
            # SMAC would relaunch in silence, and pass the broken episode off as a defeat.
            raise ConnectionError("the game stopped answering or reported an error")

    arguments, max_reward = connection.recv()
    game = Game(**arguments)
    while True:
        actions = connection.recv()
        try:
            outcome: Any = None
            if actions is None:
                game.reset()
                # SMAC adds the enemies' health to this again whenever units spawn late.
                game.max_reward = max_reward
            else:
                outcome = game.step(actions)
            connection.send((outcome, game.get_obs(), game.get_state(), game.get_avail_actions()))
        except Exception as error:
            connection.send(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(Connection(int(sys.argv[1])))
    else:
        from smac.env import StarCraft2Env  # noqa: F401
