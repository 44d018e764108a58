"""Learners that use each batch once, together with what they recorded while it was played."""

from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor

from emix.errors import EmixError
from emix.learning.choices import sample_softmax
from emix.learning.episodes import onehot_table
from emix.learning.learner import Learner
from emix.learning.settings import OnPolicySettings


class Step(NamedTuple):
    """One slot of B episodes that are being played side by side. The first five are named as in a `Batch`."""

    obs: Tensor  # [B, N, obs size]
    state: Tensor  # [B, state size]
    available: Tensor  # [B, N, A]
    actions: Tensor  # [B, N], just chosen
    previous_actions_onehot: Tensor  # [B, N, A]
    outputs: Tensor  # [B, N, A], the agent network's
    hidden: Tensor  # [B, N, hidden size], the agent network's before this slot
    earlier: Mapping[str, Tensor]  # what `record` returned for the slot before, and empty in the first


class OnPolicyLearner(Learner):
    """Each update gets all the episodes since the last one, which the present weights played."""

    settings_class: ClassVar[type[OnPolicySettings]] = OnPolicySettings
    settings: OnPolicySettings

    def explore(
        self, outputs: np.ndarray, available: np.ndarray, epsilon: float, draws: np.ndarray
    ) -> np.ndarray:
        """Sample from the softmax of the available actions' logits. ε plays no part."""
        return sample_softmax(outputs, available, draws)

    def record(self, step: Step) -> dict[str, Tensor]:
        """Return what to keep of this slot, each [B, ...]. A batch has it in `extras`, as [S, ...]."""
        return {}


class Recording:
    """What a learner records while one group of episodes is played."""

    def __init__(self, learner: OnPolicyLearner) -> None:
        self.learner = learner
        self.onehots = onehot_table(learner.spec.n_actions)
        self.slots: list[dict[str, Tensor]] = []

    @torch.no_grad()
    def add(
        self, now: tuple[np.ndarray, ...], actions: np.ndarray, outputs: np.ndarray, hidden: Tensor
    ) -> None:
        """`now` holds the observations, the state, the available actions and the previous actions."""
        arrays = *now[:3], actions, self.onehots[now[3]], outputs
        tensors = *(torch.from_numpy(array.copy()) for array in arrays), hidden
        given = [tensor.to(self.learner.settings.device) for tensor in tensors]
        obs, earlier = given[0], self.slots[-1] if self.slots else {}
        kept = self.learner.record(Step._make([*given, earlier]))
        if self.slots and kept.keys() != earlier.keys():
            raise EmixError(f"record returned {list(earlier)} for one slot and {list(kept)} for the next.")
        for name, value in kept.items():
            if not isinstance(value, Tensor) or value.shape[:1] != obs.shape[:1]:
                raise EmixError(f"record's {name!r} should be a tensor with one row per episode, {len(obs)}.")
        self.slots.append({name: value.clone() for name, value in kept.items()})

    def by_episode(self, lengths: np.ndarray) -> list[dict[str, np.ndarray]]:
        whole = {name: torch.stack([slot[name] for slot in self.slots], 1) for name in self.slots[0]}
        arrays = {name: tensor.cpu().numpy() for name, tensor in whole.items()}
        return [{name: x[i, : n + 1].copy() for name, x in arrays.items()} for i, n in enumerate(lengths)]
