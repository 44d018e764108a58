"""Stands in for `smac.env` on 3m, for machines without smac. It plays the game of stand_in_game.py."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

FAULT = Path(os.environ["SC2PATH"], "fault")


class StarCraft2Env:
    def __init__(self, continuing_episode, **_):
        self.flags_timeouts, self.game = continuing_episode, None

    def reset(self):
        self.game = self.game or subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        self.health, self.steps, self.max_reward = np.full(3, 45), 0, 500

    def step(self, actions):
        if FAULT.exists():
            fault = FAULT.read_text()
            FAULT.unlink()
            time.sleep(600 if fault == "hang" else 0)
            self.full_restart()
        before = self.health.copy()
        for action in actions:
            if action >= 6:
                self.health[action - 6] = max(0, self.health[action - 6] - 15)
        self.steps += 1
        won = not self.health.any()
        reward = (before - self.health).sum() + 10 * ((before > 0) & (self.health == 0)).sum() + 200 * won
        late = {"episode_limit": True} if self.steps == 60 and not won and self.flags_timeouts else {}
        return reward * 20 / self.max_reward, won or self.steps == 60, {"battle_won": won, **late}

    def get_obs(self):
        return np.ones((3, 30), np.float32)

    def get_state(self):
        return np.ones(48, np.float32)

    def get_avail_actions(self):
        return [[0, 1, 1, 1, 1, 1, *(self.health > 0)]] * 3
