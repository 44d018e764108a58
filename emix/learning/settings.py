"""How a learner trains. The defaults are the `paper` protocol. Names are PyMARL's where it has one.

`python -m docs.settings` copies the defaults and descriptions into docs/algorithms.md.
"""

from typing import ClassVar, Literal, Self

from pydantic import Field, PositiveInt, model_validator

from emix.schema import Record

MAX_TESTS = 100_000


class Settings(Record):
    #: The groups of a protocol's settings that apply to this class, the later over the earlier.
    groups: ClassVar[tuple[str, ...]] = ("all",)

    protocol_version: int = Field(1, gt=0, description="Runs of different versions are never pooled.")
    steps: int = Field(2_000_000, gt=0, le=10**10, description="Environment steps to train for.")
    test_interval: int = Field(10_000, gt=0, le=10**15, description="Steps between evaluations.")
    test_episodes: int = Field(32, gt=0, le=100_000, description="Greedy episodes per evaluation.")
    final_test_factor: int = Field(
        1, gt=0, le=1000, description="Multiplies test episodes in a run's last tenth."
    )
    keep_policies_at: list[PositiveInt] = Field(
        [], max_length=1000, description="Steps whose policy is kept."
    )
    parallel_episodes: int = Field(1, gt=0, le=1024, description="Episodes played side by side.")
    episodes_per_update: int = Field(1, gt=0, le=10**15, description="New episodes between updates.")
    batch_size: int = Field(32, gt=0, le=10**15, description="Episodes per update.")
    buffer_size: int = Field(5000, gt=0, le=10**15, description="Episodes kept for replay.")

    epsilon_start: float = Field(1.0, ge=0, le=1, description="The first rate of exploration, ε.")
    epsilon_finish: float = Field(0.01, ge=0, le=1, description="The last ε.")
    epsilon_anneal_time: int = Field(50_000, gt=0, le=10**15, description="Steps over which ε falls.")

    gamma: float = Field(0.99, ge=0, le=1, description="The discount.")
    td_lambda: float = Field(0.0, ge=0, le=1, description="λ of the targets. 0 is one-step.")
    standardise_rewards: bool = Field(False, description="Learn from standardised rewards, as EPyMARL does.")
    bootstrap_time_limit: bool = Field(True, description="If false, a time-out counts as a terminal state.")
    target_update_interval: int = Field(
        200, gt=0, le=10**15, description="Episodes between target updates (COMA: critic steps)."
    )

    optimiser: Literal["rmsprop", "adam", "muon"] = "rmsprop"
    lr: float = Field(5e-4, gt=0, le=1e30, description="The learning rate.")
    lr_decay: float = Field(0.0, ge=0, le=1, description="The share of the rate lost by the end.")
    momentum: float = Field(0.9, ge=0, lt=1, description="Momentum of Adam and Muon.")
    optim_alpha: float = Field(0.99, gt=0, lt=1, description="Decay of the mean squared gradient.")
    optim_eps: float = Field(1e-5, gt=0, le=1, description="Added to the optimiser's denominator.")
    grad_norm_clip: float = Field(10.0, gt=0, le=1e30, description="The largest gradient norm.")

    agent: Literal["rnn", "entity"] = Field("rnn", description="The agent network.")
    rnn_hidden_dim: int = Field(64, gt=0, le=4096, description="The agent network's width.")
    hold_dead_agents: bool = Field(False, description="Keep a dead agent's last values, which saves time.")
    device: Literal["cpu", "cuda"] = "cpu"
    compiled: bool = Field(True, description="If false, updates run in plain torch.")

    @property
    def uses_kernels(self) -> bool:
        return self.compiled and self.device == "cpu"

    @property
    def acts_in_kernels(self) -> bool:
        """One step is too little work for a GPU, so a narrow network acts on the CPU wherever it learns."""
        return self.uses_kernels or (self.compiled and self.rnn_hidden_dim <= 128)

    def epsilon(self, step: int) -> float:
        fall = (self.epsilon_start - self.epsilon_finish) * step / self.epsilon_anneal_time
        return max(self.epsilon_finish, self.epsilon_start - fall)

    def test_episodes_at(self, step: int) -> int:
        return self.test_episodes * (self.final_test_factor if step >= self.steps - self.steps // 10 else 1)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.batch_size > self.buffer_size and not isinstance(self, OnPolicySettings):
            raise ValueError(f"batch_size {self.batch_size} cannot exceed buffer_size {self.buffer_size}")
        if self.epsilon_finish > self.epsilon_start:
            raise ValueError("epsilon_finish cannot exceed epsilon_start")
        if max(self.keep_policies_at, default=0) > self.steps:
            raise ValueError(f"keep_policies_at goes beyond the run's {self.steps} steps")
        if self.steps > MAX_TESTS * self.test_interval:
            raise ValueError(f"a run is limited to {MAX_TESTS:,} evaluations, so raise test_interval")
        return self


class QSettings(Settings):
    groups: ClassVar[tuple[str, ...]] = ("all", "q_learning")

    mixing_embed_dim: int = Field(32, gt=0, le=4096, description="The mixer's width.")
    hypernet_embed: int = Field(64, gt=0, le=4096, description="The hypernetworks' width.")
    mixer_lr_share: float = Field(1.0, gt=0, le=1, description="The mixer's rate, as a share of lr.")
    target_mixers: int = Field(1, gt=0, le=64, description="Target mixers. The target takes their minimum.")
    # Theorem 3 of the EMIX paper, for each agent: exact for VDN, and an approximation for QMIX.
    soft_target: bool = Field(False, description="Log-sum-exp over actions in place of the best one.")


class OnPolicySettings(Settings):
    """An update follows the first rollout that brings `batch_size` episodes and `batch_steps` steps.

    `episodes_per_update` and `buffer_size` play no part.
    """

    batch_steps: int = Field(0, ge=0, le=10**9, description="The least number of steps in a batch.")
