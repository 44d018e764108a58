"""A run's folder is named after declared versions, so what is learnt may not change under one version."""

import hashlib
import json

import numpy as np
import pytest

from emix.built_in import BUILT_IN
from emix.envs.tasks import find_task
from tests.training.snapshots import FILE, snapshot

ADVICE = "Raise its version in emix/built_in.py, and run `python -m tests.training.snapshots`."
# Add a line for a new version. Never edit an old one. The battles have a test of their own.
GRID_FINGERPRINTS = {
    "predator-prey-1": "cbf525d1b48f9c2f",
    "predator-prey-shared-1": "b5d39db96e53a6b3",
    "stag-hunt-1": "344ff8fbc8aa5cea",
}


@pytest.mark.parametrize("algorithm", BUILT_IN)
def test_a_learner_learns_what_its_version_does(algorithm):
    stored, found = json.loads(FILE.read_text())[algorithm], snapshot(algorithm)
    assert (stored["version"], set(stored["cases"])) == (BUILT_IN[algorithm].version, set(found)), ADVICE
    for case, figures in stored["cases"].items():
        assert found[case] == pytest.approx(figures, rel=1e-4, abs=1e-6), f"{case} has changed. {ADVICE}"


@pytest.mark.parametrize(
    ("name", "options"),
    [("predator_prey_10", {}), ("predator_prey_10", {"total_reward": 15}), ("stag_hunt", {})],
)
def test_a_grid_task_plays_as_its_version_does(name, options):
    env, bits, digest = find_task(name, options=options).open(8), np.random.PCG64(0), hashlib.sha256()
    env.reset(np.arange(8, dtype=np.uint64))
    while env.running.any():
        env.step((env.available * (bits.random_raw(env.available.shape) % 1000 + 1)).argmax(axis=-1))
        for output in (env.obs, env.state, env.available, env.reward, env.terminated):
            digest.update(output.tobytes())
    assert digest.hexdigest()[:16] == GRID_FINGERPRINTS.get(env.version), (
        "Raise VERSION, and add its line here."
    )
