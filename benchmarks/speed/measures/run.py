"""The CPU time per training step of a QMIX run and of a COMA run under `paper`, in the steady state.

Both sides train on random play in our simulator, and evaluation is charged at the protocol's share. We are
timed over 200 episodes. PyMARL is timed over three episodes a turn with its episode runner for QMIX, and over
eight with its parallel runner for COMA, whose workers share the core and are charged to it. Start-up and
checkpoints count for neither side.
"""

from benchmarks.speed.options import UPDATE_MAPS, Options
from benchmarks.speed.peers.errors import PeerError
from benchmarks.speed.peers.pymarl import pymarl_run
from benchmarks.speed.results import Result, Target, geometric_means, ratios
from benchmarks.speed.steady import seconds_per_step, steady_run
from benchmarks.speed.timing import take_turns

TARGETS = {"qmix": Target(low=8), "coma": Target(low=2)}


def measure(options: Options) -> Result:
    maps, result = options.maps or UPDATE_MAPS, Result()
    for algorithm, target in TARGETS.items():
        speedups = [compare(algorithm, task, options, result) for task in maps]
        label = f"{algorithm.upper()} run, times PyMARL's speed ({', '.join(maps)})"
        if all(speedups):
            result.judge(label, target, geometric_means(speedups))
        else:
            result.row(label, target, "-", "no peer")
    return result


def compare(algorithm: str, task: str, options: Options, result: Result) -> list[float]:
    """Return how many times faster we were in each repeat, or nothing if PyMARL did not run."""
    where = f"{algorithm}, {task}"
    with steady_run(algorithm, task, "paper") as ours:
        try:
            with pymarl_run(options.pymarl, algorithm, task) as peer:
                result.peers |= peer.version
                tallies = take_turns({"ours": ours.run_turn, "PyMARL": peer.run_turn}, options.repeats)
        except PeerError as error:
            result.note(str(error))
            tallies = take_turns({"ours": ours.run_turn}, options.repeats)

    seconds = {name: seconds_per_step(own, task, ours.settings) for name, own in tallies.items()}
    for name, values in seconds.items():
        result.detail(f"{where}, {name}, µs a step", values, 1e6)
    if "PyMARL" not in seconds:
        return []
    if any(workers := [tally["workers"] / tally["train"] for tally in tallies["PyMARL"]]):
        result.detail(f"{where}, PyMARL, % in its workers", workers, 100)
    speedup = ratios(seconds["PyMARL"], seconds["ours"])
    result.detail(f"{where}, times faster", speedup)
    return speedup
