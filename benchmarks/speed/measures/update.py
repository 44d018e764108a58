"""One QMIX update under `paper`, sampling included, on the same episodes of random play.

We draw from a full buffer, through one whole interval between target refreshes. PyMARL's cost depends on
neither, so it has 256 episodes and makes three updates a turn. Without it, our plain torch path stands in.
"""

from benchmarks.speed.options import UPDATE_MAPS, Options
from benchmarks.speed.peers.errors import PeerError
from benchmarks.speed.peers.pymarl import EPISODES_PER_TURN, pymarl_run
from benchmarks.speed.results import Result, Target, geometric_means, ratios
from benchmarks.speed.steady import SteadyRun, mean_length, steady_run
from benchmarks.speed.timing import Side, take_turns

TARGET = Target(low=5.5)


def measure(options: Options) -> Result:
    maps, result, speedups = options.maps or UPDATE_MAPS, Result(), []
    try:
        for task in maps:
            with pymarl_run(options.pymarl, "qmix", task) as peer:
                result.peers |= peer.version
                speedups.append(compare(task, "PyMARL", peer.update_turn, options.repeats, result))
        baseline, unjudged = "PyMARL", ""
    except PeerError as error:
        result, speedups = Result(notes=[f"{error} The baseline is our own compiled=false."]), []
        baseline, unjudged = "plain torch", "no peer"
        for task in maps:
            with steady_run("qmix", task, "paper", compiled=False) as plain:
                speedups.append(compare(task, baseline, briefly(plain), options.repeats, result))
    label = f"QMIX update, times {baseline}'s speed ({', '.join(maps)})"
    result.judge(label, TARGET, geometric_means(speedups), unjudged)
    return result


def briefly(run: SteadyRun) -> Side:
    return lambda _: run.updates(EPISODES_PER_TURN)


def compare(task: str, baseline: str, side: Side, repeats: int, result: Result) -> list[float]:
    with steady_run("qmix", task, "paper") as ours:
        tallies = take_turns({"ours": ours.update_turn, baseline: side}, repeats)
    seconds = {name: [each["seconds"] / each["updates"] for each in own] for name, own in tallies.items()}
    speedup = ratios(seconds[baseline], seconds["ours"])
    result.detail(f"{task}, steps an episode", [mean_length(task)])
    for name, values in seconds.items():
        result.detail(f"{task}, {name}, ms", values, 1e3)
    result.detail(f"{task}, times faster", speedup)
    return speedup
