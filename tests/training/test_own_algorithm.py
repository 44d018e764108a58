"""Slips that the author of a learner can make are put right or named, and never train on garbage."""

import os
import signal
from dataclasses import replace

import numpy as np
import pytest

from baselines.qmix import QMIX
from emix import EmixError
from emix.training import process
from tests.learning.support import make_learner, random_batch
from tests.training.support import results, tiny_run


def test_a_state_promoted_to_float64_trains_as_before(tmp_path, monkeypatch):
    expected = results(tiny_run(tmp_path / "a"))
    monkeypatch.setattr(QMIX, "prepare", lambda _, episode: replace(episode, state=np.float64(episode.state)))
    assert results(tiny_run(tmp_path / "b")) == expected


@pytest.mark.parametrize(
    ("field", "slip", "message"),
    [
        (
            "reward",
            lambda reward: reward + reward[:, 0],
            r"The reward should be .* \[42, 1\], not .* \[42, 42\]",
        ),
        ("state", lambda state: state.repeat(1, 2), "QMixer's state"),
        ("state", lambda state: state.double(), "not torch.float64"),
        ("obs", lambda obs: obs.repeat(1, 1, 2), "The observations"),
    ],
)
def test_a_tensor_of_the_wrong_shape_is_named(field, slip, message):
    learner = make_learner("qmix")
    batch = random_batch(learner)
    with pytest.raises(EmixError, match=message):
        learner.update(replace(batch, **{field: slip(getattr(batch, field))}), 0, 0.0)


def test_a_mixer_that_drops_its_last_axis_is_named(monkeypatch):
    learner = make_learner("vdn")
    monkeypatch.setattr(type(learner.mixer), "forward", lambda _, q, state: q.sum(1))
    with pytest.raises(EmixError, match="The mixer's output"):
        learner.update(random_batch(learner), 0, 0.0)


def test_a_repeated_signal_stops_a_stuck_run(monkeypatch):
    monkeypatch.setattr(process, "INSIST_AFTER_SECONDS", -1)
    with process.deferred_stop() as received:
        os.kill(os.getpid(), signal.SIGTERM)
        assert received == [signal.SIGTERM]
        with pytest.raises(SystemExit, match="143"):
            os.kill(os.getpid(), signal.SIGTERM)
