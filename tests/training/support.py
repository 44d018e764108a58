"""Tiny runs, in this process or as a user starts them."""

import subprocess
import sys
import time

from emix.training.config import resolve_run
from emix.training.folder import RunFolder
from emix.training.run import train

TINY = {
    "steps": 1500,
    "test_interval": 300,
    "test_episodes": 3,
    "parallel_episodes": 2,
    "episodes_per_update": 2,
    "batch_size": 4,
    "buffer_size": 10,
    "target_update_interval": 8,
    "rnn_hidden_dim": 16,
}


def tiny_config(algorithm="qmix", task="3m", seed=1, **overrides):
    return resolve_run(algorithm, task, seed=seed, protocol="fast", overrides=TINY | overrides)


def tiny_run(path, algorithm="qmix", task="3m", seed=1, **overrides):
    folder = RunFolder(path)
    train(tiny_config(algorithm, task, seed, **overrides), folder)
    return folder


def results(folder):
    return folder.metrics_file.read_bytes(), folder.weights_file.read_bytes()


def train_arguments(out, algorithm="qmix", task="3m", **overrides):
    assignments = [f"--set={key}={value}" for key, value in (TINY | overrides).items()]
    return ["train", algorithm, task, "--out", str(out), *assignments]


def start(*arguments, **options):
    command = [sys.executable, "-m", "emix", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.communicate()[0]
        time.sleep(0.005)


def spoil(data, rng):
    """Replace or remove one entry, at any depth."""
    key = rng.choice(list(data) if isinstance(data, dict) else range(len(data)))
    if isinstance(data[key], dict | list) and data[key] and rng.random() < 0.85:
        spoil(data[key], rng)
    elif rng.random() < 0.3:
        del data[key]
    else:
        data[key] = rng.choice([None, True, -1, 0, 0.5, 10**30, "", "x", [], {}, [1], float("nan")])
