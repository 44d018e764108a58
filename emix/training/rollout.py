"""Play episodes side by side."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from emix.compiled import kernel
from emix.envs.protocol import BatchEnv, EpisodeLostError
from emix.errors import EmixError
from emix.learning.choices import greedy
from emix.learning.episodes import Episode
from emix.learning.kernels.arrays import copy_row
from emix.learning.network import AgentNetwork
from emix.learning.on_policy import OnPolicyLearner, Recording

# From the agent's outputs [B, N, A] and the available actions to the actions [B, N].
Choose = Callable[[np.ndarray, np.ndarray], np.ndarray]
MAX_LOSSES_IN_A_ROW = 5


class Outcome(NamedTuple):
    total_reward: float
    length: int
    won: bool


Played = tuple[list[Episode], list[Outcome]]


class Player:
    """Plays any number of episodes on an environment, as many at a time as it holds."""

    def __init__(self, env: BatchEnv, agent: AgentNetwork) -> None:
        self.env = env
        self.agent = agent
        self.lost_episodes = 0

    def evaluate(self, seeds: np.ndarray, on_step: Callable[[], None] | None = None) -> list[Outcome]:
        """Play one greedy episode per seed. `on_step` is called after the reset and after each step."""
        return self.test(seeds, 0, on_step)[1]

    def test(self, seeds: np.ndarray, keep: int, on_step: Callable[[], None] | None = None) -> Played:
        """Evaluate, with dropout and the like switched off, and keep the first `keep` episodes."""
        was_training = self.agent.training
        self.agent.eval()
        try:
            return self._play(seeds, greedy, keep, on_step, None)
        finally:
            self.agent.train(was_training)

    def collect(self, seeds: np.ndarray, choose: Choose, recorder: OnPolicyLearner | None = None) -> Played:
        return self._play(seeds, choose, len(seeds), None, recorder)

    def _play(
        self,
        seeds: np.ndarray,
        choose: Choose,
        keep: int,
        on_step: Callable[[], None] | None,
        recorder: OnPolicyLearner | None,
    ) -> Played:
        episodes: list[Episode] = []
        outcomes: list[Outcome] = []
        losses = 0
        while len(outcomes) < len(seeds):
            group = seeds[len(outcomes) : len(outcomes) + self.env.capacity]
            recording = Recording(recorder) if recorder else None
            try:
                kept = episodes if len(episodes) < keep else None
                outcomes += self._play_group(group, choose, kept, on_step, recording)
                losses = 0
            except EpisodeLostError as error:
                self.lost_episodes += len(group)
                losses += 1
                if losses == MAX_LOSSES_IN_A_ROW:
                    raise EmixError(f"The game failed {losses} times in a row: {error}") from None
        return episodes[:keep], outcomes

    def _play_group(
        self,
        seeds: np.ndarray,
        choose: Choose,
        keep: list[Episode] | None,
        on_step: Callable[[], None] | None,
        recording: Recording | None,
    ) -> list[Outcome]:
        env, count = self.env, len(seeds)
        actor = self.agent.actor(count)
        joint_actions = np.full((env.capacity, env.spec.n_agents), -1)
        obs, available, actions = env.obs[:count], env.available[:count], joint_actions[:count]
        now: tuple[np.ndarray, ...] = obs, env.state[:count], available, actions
        slots = env.spec.episode_limit + 1
        kept = slots if keep is not None else 0
        history = tuple(np.empty((count, kept, *x.shape[1:]), x.dtype) for x in now)
        # The kernel copies whole rows, so it gets flat views of both.
        now_rows = tuple(x.reshape(count, -1) for x in now)
        history_rows = tuple(x.reshape(-1, y.shape[1]) for x, y in zip(history, now_rows, strict=True))
        rewards, lengths = np.zeros((count, slots)), np.zeros(count, np.int64)

        env.reset(seeds)
        # An episode stays active for the slot after its last step, whose action is stored but not executed.
        active = np.ones(count, np.bool_)
        for t in range(slots):
            if on_step:
                on_step()
            if recording:
                hidden, outputs = actor.hidden_state(), actor(obs, actions, active)
                chosen = choose(outputs, available)
                recording.add(now, chosen, outputs, hidden)
            else:
                chosen = choose(actor(obs, actions, active), available)
            actions[:] = chosen
            if not _record(t, active, env.running, env.reward, now_rows, history_rows, rewards, lengths):
                break
            env.step(joint_actions)
        else:
            raise EmixError(f"An episode went on past the task's limit of {env.spec.episode_limit} steps.")

        if keep is not None:
            extras = recording.by_episode(lengths) if recording else [{} for _ in lengths]
            for i, length in enumerate(lengths):
                seen, states, offered, taken = (array[i, : length + 1].copy() for array in history)
                reward = rewards[i, :length].astype(np.float32)
                keep.append(
                    Episode(seen, states, offered, taken, reward, bool(env.terminated[i]), extras=extras[i])
                )
        return list(map(Outcome, rewards.sum(1).tolist(), lengths.tolist(), env.won.tolist()))


@kernel
def _record(
    t: int,
    active: np.ndarray,
    running: np.ndarray,
    reward: np.ndarray,
    now_rows: tuple[np.ndarray, ...],
    history_rows: tuple[np.ndarray, ...],
    rewards: np.ndarray,
    lengths: np.ndarray,
) -> bool:
    """Store slot t of the active episodes, retire those that have ended, and say whether any goes on."""
    obs, state, available, actions = now_rows
    all_obs, all_states, all_available, all_actions = history_rows
    going_on = False
    for i in range(len(active)):
        if not active[i]:
            continue
        if all_obs.size:
            row = i * rewards.shape[1] + t
            copy_row(obs, i, all_obs, row)
            copy_row(state, i, all_states, row)
            copy_row(available, i, all_available, row)
            copy_row(actions, i, all_actions, row)
        if t:
            rewards[i, t - 1] = reward[i]
        lengths[i], active[i] = t, running[i]
        going_on |= running[i]
    return going_on
