"""An awkward environment: unequal spaces, masks, an agent that leaves, no state."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Relay(ParallelEnv):
    def __init__(self, length=3, finish=True, actions=None, sight=None, reward=1.0):
        self.possible_agents = ["sprinter", "stayer"]
        self.length, self.finish, self.reward = length, finish, reward
        self.action_spaces = {
            "sprinter": actions or spaces.Discrete(2, start=5),
            "stayer": spaces.Discrete(3),
        }
        self.observation_spaces = {
            "sprinter": sight or spaces.Box(0, 99, (1,)),
            "stayer": spaces.Dict(observation=spaces.Discrete(4), action_mask=spaces.MultiBinary(3)),
        }

    def reset(self, seed=None, options=None):
        self.agents, self.time = list(self.possible_agents), 0
        return self.observe(), {"sprinter": {"action_mask": [0, 1]}, "stayer": {}}

    def step(self, actions):
        assert actions.keys() == set(self.agents)
        assert actions.get("sprinter", 6) == 6
        self.time += 1
        observations, last = self.observe(), self.time == self.length
        rewards = {agent: self.reward * (3 if agent == "sprinter" else 1) for agent in self.agents}
        ended = {agent: agent == "sprinter" or (last and self.finish) for agent in self.agents}
        cut = dict.fromkeys(self.agents, last and not self.finish)
        self.agents = [] if last else ["stayer"]
        return observations, rewards, ended, cut, {agent: {} for agent in rewards}

    def observe(self):
        both = {"sprinter": np.array([7.0]), "stayer": {"observation": self.time, "action_mask": [1, 0, 1]}}
        return {agent: both[agent] for agent in self.agents}

    def action_space(self, agent):
        return self.action_spaces[agent]

    def observation_space(self, agent):
        return self.observation_spaces[agent]


parallel_env = Relay


def continuous():
    return Relay(actions=spaces.Box(0, 1, (2,)))


def unsized():
    return Relay(sight=spaces.Sequence(spaces.Discrete(2)))


def broken():
    return 1 / 0
