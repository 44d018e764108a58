"""SMACv2 on the game. The package draws its teams without a seed, so we draw them and hand them to it."""

from typing import Any

import numpy as np

from emix.envs.sc2.env import StarCraftEnv
from emix.envs.smacv2.draws import Draws
from emix.envs.smacv2.scenario import Scenario

# These decide our draws, and are no arguments of the package's inner environment.
DRAW_SETTINGS = {"weights", "exception_unit_types", "prob_reflect"}


class GameScenario(Scenario):
    """The interface alone, so that refitting the simulator's combat leaves real runs as they are."""

    game_version: str | None
    max_reward: float


class Smacv2GameEnv(StarCraftEnv):
    package = "smacv2"

    def __init__(self, scenario: GameScenario, version: str) -> None:
        teams = {"n_units": scenario.n_allies, "n_enemies": scenario.n_enemies, "observe": True}
        arguments = scenario.env_args.model_dump(exclude=DRAW_SETTINGS) | {
            "map_name": f"10gen_{scenario.race}",
            "game_version": scenario.game_version,
            "capability_config": {"team_gen": teams, "start_positions": {}},
        }
        super().__init__(scenario.spec(), arguments, scenario.max_reward, version)
        self._unit_names, self._draws = scenario.unit_names, Draws(scenario, 1)

    def _episode(self, seed: int) -> dict[str, Any]:
        self._draws.draw(np.array([seed], np.uint64))
        names, points = [self._unit_names[kind] for kind in self._draws.types[0]], self._draws.points[0]
        n_allies = self.spec.n_agents
        return {
            "seed": seed,
            "team_gen": {"ally_team": names[:n_allies], "enemy_team": names[n_allies:]},
            "ally_start_positions": {"item": points[:n_allies]},
            "enemy_start_positions": {"item": points[n_allies:]},
        }
