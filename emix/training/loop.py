"""The training loop of every algorithm: play, store, learn, evaluate."""

import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import torch

from emix.envs.protocol import BatchEnv, episode_seeds
from emix.errors import EmixError
from emix.learning.episodes import Batch
from emix.learning.learner import Learner
from emix.learning.on_policy import OnPolicyLearner
from emix.learning.optimiser import Optimiser
from emix.learning.replay import Replay
from emix.learning.settings import Settings
from emix.training import predictability
from emix.training.random_streams import Purpose, random_stream
from emix.training.rollout import Outcome, Player
from emix.training.untrained import GradientWatch

METRIC_NAME = re.compile(r"[A-Za-z][\w./-]{0,79}", re.ASCII)


class DivergedError(EmixError):
    def __init__(self, step: int, sign: str) -> None:
        super().__init__(f"Training diverged at step {step:,}: {sign}. A lower learning rate may help.")


@dataclass
class History:
    """The loop's own state, as plain data."""

    step: int = 0
    tests: int = 0
    lost_episodes: int = 0
    rows: list[tuple[int, str, float]] = field(default_factory=list)
    # The sum and the count of each metric since the last evaluation.
    pending: dict[str, list[float]] = field(default_factory=dict)

    def add(self, metrics: Mapping[str, float]) -> None:
        for name, value in metrics.items():
            if name not in self.pending:
                if not METRIC_NAME.fullmatch(name):
                    raise EmixError(f"{name[:80]!r} cannot name a metric. Use letters, digits and _ . / -")
                self.pending[name] = [0.0, 0]
            self.pending[name][0] += float(value)
            self.pending[name][1] += 1

    def write_means(self, step: int) -> None:
        self.rows += [(step, name, total / count) for name, (total, count) in sorted(self.pending.items())]
        self.pending.clear()


class Trainer:
    def __init__(self, algorithm: type[Learner], settings: Settings, env: BatchEnv, seed: int) -> None:
        torch.manual_seed(random_stream(seed, Purpose.WEIGHTS).integers(2**32))
        self.learner = algorithm(env.spec, settings).to(settings.device)
        self.settings = settings
        self.seed = seed
        self.player = Player(env, self.learner.agent)
        self.on_policy = self.learner if isinstance(self.learner, OnPolicyLearner) else None
        self.replay = Replay(sys.maxsize if self.on_policy else settings.buffer_size)
        self.history = History()
        self.optimisers = [module for module in self.learner.modules() if isinstance(module, Optimiser)]
        self.watch = GradientWatch(self.learner)
        self.has_updated = False

    @property
    def finished(self) -> bool:
        return (self.history.tests - 1) * self.settings.test_interval >= self.settings.steps

    def advance(self) -> None:
        """Do the next piece of work. A checkpoint can be taken between any two."""
        # Rows stand on an even grid, so that seeds line up. Training is at most one rollout past its row.
        next_test = min(self.history.tests * self.settings.test_interval, self.settings.steps)
        if self.history.step >= next_test:
            self.test()
            self.history.write_means(next_test)
        else:
            self.play_and_learn()
        self.history.lost_episodes += self.player.lost_episodes
        self.player.lost_episodes = 0

    def play_and_learn(self) -> None:
        settings, replay = self.settings, self.replay
        epsilon = settings.epsilon(self.history.step)
        rng = random_stream(self.seed, Purpose.PLAY, replay.played)

        def explore(outputs: np.ndarray, available: np.ndarray) -> np.ndarray:
            return self.learner.explore(outputs, available, epsilon, rng.random(outputs.shape[:2]))

        seeds = episode_seeds(rng, settings.parallel_episodes)
        episodes, outcomes = self.player.collect(seeds, explore, self.on_policy)
        self.history.step += sum(map(len, episodes))
        self.history.add({"train/epsilon": epsilon})
        self.log("train", outcomes)

        # Counted per episode, so that playing more of them side by side does not thin out the updates.
        for episode in episodes:
            stored = episode if settings.bootstrap_time_limit else replace(episode, terminated=True)
            replay.add(self.learner.prepare(stored))
            if len(replay) >= settings.batch_size and self.update_is_due(episode is episodes[-1]):
                self.learn(epsilon)

    def update_is_due(self, rollout_is_stored: bool) -> bool:
        if self.on_policy:
            return rollout_is_stored and self.replay.steps >= self.on_policy.settings.batch_steps
        return self.replay.played % self.settings.episodes_per_update == 0

    def learn(self, epsilon: float) -> None:
        settings, replay = self.settings, self.replay
        rng = random_stream(self.seed, Purpose.REPLAY, replay.played)
        new = len(replay) if self.on_policy else settings.episodes_per_update
        batch = Batch.of(replay.take_all(), settings.device) if self.on_policy else self.sample(rng)
        if self.learner.reward_standardiser:
            self.learner.reward_standardiser.observe(batch)
        for optimiser in self.optimisers:
            optimiser.progress = min(1.0, self.history.step / settings.steps)
        metrics = self.learner.update(self.standardised(batch), replay.played - new, epsilon)
        if not self.has_updated:
            self.has_updated = True
            self.watch.check()
        for name, value in metrics.items():
            if not math.isfinite(value):
                raise DivergedError(self.history.step, f"{name} is {value}")
        self.history.add(metrics)

    def sample(self, rng: np.random.Generator) -> Batch:
        return Batch.of(self.replay.sample(self.settings.batch_size, rng), self.settings.device)

    def standardised(self, batch: Batch) -> Batch:
        return self.learner.reward_standardiser(batch) if self.learner.reward_standardiser else batch

    def test(self) -> None:
        self.watch.check()
        # An update's metrics come from before its step, so they cannot show that the last one went wrong.
        for name, weights in self.learner.named_parameters():
            if not weights.isfinite().all():
                raise DivergedError(self.history.step, f"{name} is not finite")
        rng = random_stream(self.seed, Purpose.TEST, self.history.tests)
        episodes = self.settings.test_episodes_at(self.history.tests * self.settings.test_interval)
        kept, outcomes = self.player.test(episode_seeds(rng, episodes), predictability.EPISODES)
        self.log("test", outcomes)
        self.history.add(predictability.surprise_met(kept, self.player.env.spec))
        if len(self.replay) >= self.settings.batch_size:
            rng = random_stream(self.seed, Purpose.GRADIENTS, self.history.tests)
            # A network that draws noise must not move the stream.
            with torch.random.fork_rng(devices=[0] if self.settings.device == "cuda" else []):
                self.history.add(self.learner.gradient_metrics(lambda: self.standardised(self.sample(rng))))
        self.history.tests += 1

    def log(self, prefix: str, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self.history.add(
                {f"{prefix}/return": outcome.total_reward, f"{prefix}/episode_length": outcome.length}
            )
            if self.player.env.spec.has_wins:
                self.history.add({f"{prefix}/win_rate": outcome.won})
