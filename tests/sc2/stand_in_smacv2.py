"""Stands in for `smacv2.env` on zerg, for machines without it. It plays the game of stand_in_game.py.

Its observations hold only each enemy's distance, but it spots and wipes as the package does.
"""

import os
import sys
from pathlib import Path

import numpy as np

FAULT = Path(os.environ["SC2PATH"], "fault")
SIGHTS = {"zergling": 8, "hydralisk": 9, "baneling": 8}


class StarCraft2Env:
    def __init__(self, map_name, capability_config, prob_obs_enemy, continuing_episode, **_):
        assert map_name == "10gen_zerg" and continuing_episode and "smac" not in sys.modules
        sizes = capability_config["team_gen"]
        self.n_agents, self.n_enemies, self.chance = sizes["n_units"], sizes["n_enemies"], prob_obs_enemy

    def reset(self, episode):
        teams = episode["team_gen"]
        self.allies = sorted(zip(teams["ally_team"], *episode["ally_start_positions"]["item"].T, strict=True))
        self.enemies = list(
            zip(teams["enemy_team"], *episode["enemy_start_positions"]["item"].T, strict=True)
        )
        self.health, self.steps, self.max_reward = np.full(self.n_enemies, 45), 0, 500
        self.obs_enemies, self.spotted = np.zeros((self.n_enemies, self.n_agents)), set()
        return self.get_obs(), self.get_state()

    def step(self, actions):
        if FAULT.exists():
            FAULT.unlink()
            self.full_restart()
        before = self.health.copy()
        for action in actions:
            if action >= 6:
                self.health[action - 6] = max(0, self.health[action - 6] - 15)
        self.steps += 1
        won = not self.health.any()
        reward = (before - self.health).sum() + 10 * ((before > 0) & (self.health == 0)).sum() + 200 * won
        late = {"episode_limit": True} if self.steps == 200 and not won else {}
        return reward * 20 / self.max_reward, won or self.steps == 200, {"battle_won": won, **late}

    def get_obs_move_feats_size(self):
        return 4

    def get_obs_enemy_feats_size(self):
        return self.n_enemies, 8

    def get_obs_agent(self, agent_id, fully_observable):
        (name, x, y), blocks = self.allies[agent_id], np.zeros((self.n_enemies, 8))
        for enemy, (_, enemy_x, enemy_y) in enumerate(self.enemies):
            if (apart := np.hypot(enemy_x - x, enemy_y - y) / SIGHTS[name]) < 1:
                blocks[enemy, 1] = apart
                if enemy not in self.spotted:
                    self.spotted.add(enemy)
                    self.obs_enemies[enemy] = np.random.rand(self.n_agents) < self.chance  # noqa: NPY002
                    self.obs_enemies[enemy, agent_id] = 1
            if not self.obs_enemies[enemy, agent_id]:
                blocks[:] = 0
        return np.concatenate([np.ones(4), blocks.ravel(), np.zeros(8 * self.n_agents - 2)])

    def get_obs(self):
        return [self.get_obs_agent(agent, fully_observable=False) for agent in range(self.n_agents)]

    def get_state(self):
        def row(name, x, y):
            return [(x - 16) / 28, (y - 16) / 28, *(name == kind for kind in SIGHTS)]

        rows = [[1, 0, *row(*ally)] for ally in self.allies] + [[1, *row(*enemy)] for enemy in self.enemies]
        return np.concatenate([*rows, np.zeros(self.n_agents * (6 + self.n_enemies))])

    def get_avail_actions(self):
        return [[0, 1, 1, 1, 1, 1, *(self.health > 0)]] * self.n_agents
