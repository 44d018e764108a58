"""The CPU time until QMIX first wins 80% of a test on 3m: ours under `fast`, and JaxMARL's in SMAX.

Ours is the median of the runs of `learning`. JaxMARL makes one run, with the first seed and with its own SMAX
settings, which were chosen for a GPU. Only its tests are changed: 32 environments after every rollout, on the
clock. Compiling is timed apart. It gives up at the first test past the CPU cap. The games differ in their
rules, and so in how hard 80% is.
"""

from benchmarks.speed import store
from benchmarks.speed.curves import Run, describe_runs, ensure_run, got_there, judge_sooner, our_runs
from benchmarks.speed.options import SEEDS, Options
from benchmarks.speed.peers.errors import PeerError
from benchmarks.speed.peers.jaxmarl import jax_script
from benchmarks.speed.results import Result, Target

MAP = "3m"
TARGET = Target(low=3)


def measure(options: Options) -> Result:
    for seed in options.seeds:
        ensure_run(options, "fast", MAP, seed)
    result = Result()
    ours, theirs = our_runs(options, result, "fast", MAP), []
    unjudged = f"{len(ours)} of {len(SEEDS)} seeds" if len(ours) < len(SEEDS) else ""
    try:
        theirs = [run := peer_run(options, options.seeds[0])]
        result.peers |= run["versions"]
        describe_runs(result, f"{MAP}, JaxMARL", theirs)
        result.detail(f"{MAP}, JaxMARL, compiling, s", [run["compile_seconds"]])
    except PeerError as error:
        result.note(str(error))
        unjudged = "no peer"
    label = f"80% wins on {MAP}, fast, times sooner than JaxMARL"
    judge_sooner(result, label, TARGET, ours, theirs, unjudged)
    return result


def peer_run(options: Options, seed: int) -> Run:
    def is_over(run: Run) -> bool:
        return got_there(run) or run["curve"][-1]["cpu_seconds"] >= options.cpu_cap

    name = f"jaxmarl/{MAP}/{seed}"
    saved = store.load(options.json, "runs").get(name)
    if saved and not options.fresh and is_over(saved):
        return saved
    if options.jaxmarl is None:
        raise PeerError("No checkout of JaxMARL was given (--jaxmarl), and its wheel has no QMIX.")
    folder = options.jaxmarl.resolve() / "baselines/QLearning"
    with jax_script(options.jaxmarl_python, "qmix_script.py", folder, MAP, seed) as script:
        run = script.receive() | {"curve": [script.receive()]}
        while not is_over(run) and "finished" not in (test := script.receive()):
            run["curve"].append(test)
    store.save(options.json, "runs", name, run)
    return run
