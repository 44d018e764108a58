"""Reading the numbers that the original programs made in float64."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch

from emix import EnvSpec, Episode

FOLDER = Path(os.environ.get("EMIX_REFERENCE") or Path(__file__).parents[1] / "reference")
TOLERANCE = 2e-5
both_paths = pytest.mark.parametrize("compiled", [True, False], ids=["compiled", "plain"])


def load(name, folder="pymarl"):
    with np.load(FOLDER / folder / f"{name}.npz") as file:
        return dict(file)


def under(data, prefix):
    found = {key.removeprefix(prefix): value for key, value in data.items() if key.startswith(prefix)}
    assert found, prefix
    return found


def spec_in(data):
    names = "n_agents", "n_actions", "obs_dim", "state_dim", "episode_limit"
    return EnvSpec(*(int(data[f"dims/{name}"]) for name in names))


def episodes_in(padded):
    return [
        Episode(
            obs=padded["obs"][b, :slots].astype(np.float32),
            state=padded["state"][b, :slots].astype(np.float32),
            available=padded["avail_actions"][b, :slots].astype(bool),
            actions=padded["actions"][b, :slots, :, 0].astype(np.int64),
            reward=padded["reward"][b, : slots - 1, 0].astype(np.float32),
            terminated=bool(padded["terminated"][b].any()),
        )
        for b, slots in enumerate(padded["filled"].sum((1, 2)).astype(int))
    ]


def assert_close(ours, theirs, what, floor=1.0, tolerance=TOLERANCE):
    ours = ours.detach().numpy() if isinstance(ours, torch.Tensor) else np.asarray(ours)
    assert ours.shape == np.shape(theirs), what
    assert np.abs(ours - theirs).max() <= tolerance * max(floor, np.abs(theirs).max()), what


def watch_gradients(learner):
    """Return a dictionary that fills with the first gradient to reach each parameter."""
    gradients = {}
    for key, parameter in learner.named_parameters():
        if parameter.requires_grad:
            parameter.register_hook(lambda g, key=key: gradients.update({key: gradients.get(key, g.clone())}))
    return gradients
