import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from emix.envs.zoo.parallel import parallel_env


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", ["3m", "2s3z", "terran_5_vs_5", "predator_prey_easy", "stag_hunt"])
def test_pettingzoos_own_test_passes(task):
    env = parallel_env(task, seed=0)
    for agent in env.possible_agents:
        env.action_space(agent).seed(0)
    parallel_api_test(env, num_cycles=300)
    parallel_seed_test(lambda: parallel_env(task))
    observations, _ = env.reset()
    assert all(env.observation_space(agent).contains(observations[agent]) for agent in env.agents)
    assert env.state_space.contains(env.state())


def test_a_seed_fixes_the_sequence_of_episodes():
    def start(env, **seed):
        env.reset(**seed)
        return env.state().tolist()

    one, other = parallel_env("predator_prey_10", seed=3), parallel_env("predator_prey_10")
    first, second = start(one), start(one)
    assert first != second
    assert [start(other, seed=3), start(other)] == [first, second]


def test_the_time_limit_truncates_and_all_share_the_reward():
    env = parallel_env("predator_prey_easy", seed=0, step_limit=1)
    env.reset()
    _, rewards, terminations, truncations, _ = env.step(dict.fromkeys(env.agents, np.int64(4)))
    assert list(rewards.values()) == [-0.01] * 3
    assert (any(terminations.values()), all(truncations.values()), env.agents) == (False, True, [])
    with pytest.raises(ValueError, match="reset"):
        env.step({})


def test_an_unavailable_action_is_refused():
    env = parallel_env("3m", seed=0)
    env.reset()
    with pytest.raises(ValueError, match="action_mask"):
        env.step(dict.fromkeys(env.agents, 0))
