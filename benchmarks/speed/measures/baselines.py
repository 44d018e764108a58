"""The CPU time per training step of QPLEX, tuned QMIX, MAPPO and IPPO under `paper`, and of the originals.

Both sides play and learn in our simulator, with the same settings, and neither is evaluated. QPLEX and tuned
QMIX play at random beside pymarl2, whose mixer is the QPLEX authors', as in the measure `run`. For PPO a turn
is one batch of about 3,200 steps, played and learnt from.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.speed.options import Options
from benchmarks.speed.peers.errors import PeerError
from benchmarks.speed.peers.on_policy import OnPolicy
from benchmarks.speed.peers.pymarl import pymarl_run
from benchmarks.speed.results import Result, Target, geometric_means, ratios
from benchmarks.speed.steady import load_kernels, mean_length, new_trainer, steady_run
from benchmarks.speed.timing import Side, Tally, Turn, cpu_seconds, take_turns
from emix.built_in import BUILT_IN

TARGET = Target(low=3)
MAPS = ("3m", "2s3z")
# pymarl2's configuration for each, and what brings it to our `paper` settings.
PYMARL2 = {
    "qplex": ("qplex", {"runner": "episode", "batch_size_run": 1, "batch_size": 32}),
    "qmix_tuned": ("qmix", {}),
}


def measure(options: Options) -> Result:
    maps, result = options.maps or MAPS, Result()
    for algorithm in (*PYMARL2, "mappo", "ippo"):
        label = f"{BUILT_IN[algorithm].label} run, times the original's speed ({', '.join(maps)})"
        try:
            result.judge(
                label, TARGET, geometric_means([compare(algorithm, task, options, result) for task in maps])
            )
        except PeerError as error:
            result.note(str(error))
            result.row(label, TARGET, "-", "no peer")
    return result


def compare(algorithm: str, task: str, options: Options, result: Result) -> list[float]:
    sides = q_sides if algorithm in PYMARL2 else ppo_sides
    with sides(algorithm, task, options, result) as (ours, original):
        tallies = take_turns({"ours": ours, "original": original}, options.repeats)
    for part, called in (("learner", "updates"), ("train", "run")):
        seconds = {name: [tally[part] / tally["steps"] for tally in own] for name, own in tallies.items()}
        for name, values in seconds.items():
            result.detail(f"{algorithm}, {task}, {called}, {name}, µs a step", values, 1e6)
        speedup = ratios(seconds["original"], seconds["ours"])
        result.detail(f"{algorithm}, {task}, {called}, times faster", speedup)
    return speedup


@contextmanager
def q_sides(algorithm: str, task: str, options: Options, result: Result) -> Iterator[tuple[Side, Side]]:
    if options.pymarl2 is None:
        raise PeerError("pymarl2 was not given (--pymarl2).")

    def by_step(side: Side) -> Side:
        # Updates are counted by the episode, so each side's episodes are charged at the same length.
        return lambda turn: (tally := side(turn)) | {"steps": tally["episodes"] * mean_length(task)}

    config, changes = PYMARL2[algorithm]
    with (
        steady_run(algorithm, task, "paper") as ours,
        pymarl_run(options.pymarl2, config, task, **changes) as peer,
    ):
        result.peers["pymarl2_source_sha256"] = peer.version["pymarl_source_sha256"]
        yield by_step(ours.run_turn), by_step(peer.run_turn)


@contextmanager
def ppo_sides(algorithm: str, task: str, options: Options, result: Result) -> Iterator[tuple[Side, Side]]:
    trainer = new_trainer(algorithm, task, "paper")
    peer = OnPolicy(options.on_policy, algorithm, task, trainer.settings.model_dump()["ppo_epoch"])
    result.peers |= peer.version
    load_kernels(algorithm, task, "fast")
    learn, spent = trainer.learn, []
    vars(trainer)["learn"] = lambda epsilon: spent.append(cpu_seconds(lambda: learn(epsilon)))

    def one_batch(_: Turn) -> Tally:
        start, step = time.process_time(), trainer.history.step
        while not spent:
            trainer.play_and_learn()
        return {
            "train": time.process_time() - start,
            "learner": spent.pop(),
            "steps": trainer.history.step - step,
        }

    yield one_batch, peer.run_turn
