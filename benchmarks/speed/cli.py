"""Time emix and its peers on one core, print the table and merge the figures into a JSON file.

Each module of benchmarks/speed/measures/ states its method, which the JSON repeats.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from benchmarks.speed import store
from benchmarks.speed.options import PROTOCOLS, Options
from benchmarks.speed.table import render
from benchmarks.speed.timing import cpu_with_children, on_cores
from emix.errors import EmixError

# The cheap ones first. The last three take from minutes to an hour each.
MEASURES = (
    "update",
    "run",
    "baselines",
    "emix",
    "outside",
    "simulator",
    "startup",
    "learning",
    "jaxmarl",
    "cores",
)
BY_WALL_TIME = ("startup", "cores")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("should be 1 or more")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", choices=MEASURES, default=MEASURES, metavar="NAME", help=", ".join(MEASURES))
    add("--show", action="store_true", help="print the saved table, and time nothing")
    add("--json", type=Path, help="default: %(default)s")
    add("--maps", nargs="+", help="in place of each measure's own maps")
    add("--protocols", nargs="+", choices=PROTOCOLS, help="for emix, outside and learning")
    add("--repeats", type=positive, help="default: %(default)s")

    add = parser.add_argument_group("peers").add_argument
    add("--pymarl", type=Path, metavar="PATH", help="a checkout of PyMARL")
    add("--pymarl2", type=Path, metavar="PATH", help="a checkout of hijkzzz/pymarl2")
    add("--on-policy", type=Path, metavar="PATH", help="a checkout of marlbenchmark/on-policy")
    add("--jaxmarl-python", type=Path, metavar="PATH", help="a Python with jaxmarl 0.2.0")
    add("--jaxmarl", type=Path, metavar="PATH", help="a checkout of JaxMARL, whose wheel has no QMIX")

    add = parser.add_argument_group("the long measures").add_argument
    add("--seeds", nargs="+", type=int, help="default: 201 to 205")
    add("--step-cap", type=positive, help="steps after which a run of ours gives up; default: %(default)s")
    add("--cpu-cap", type=positive, help="seconds after which JaxMARL's gives up; default: %(default)s")
    add("--fresh", action="store_true", help="repeat the chosen runs even if they are saved")
    add("--study", help="for cores; default: %(default)s")
    parser.set_defaults(**vars(Options()))
    return parser


def take_measure(name: str, options: Options) -> None:
    from emix.training.process import reproducible_arithmetic

    module = import_module(f"benchmarks.speed.measures.{name}")
    store.machine_and_code()
    start = cpu_with_children()
    with on_cores(None if name in BY_WALL_TIME else 1), reproducible_arithmetic():
        result = module.measure(options)
    cost = {"method": module.__doc__, "cpu_seconds": round(cpu_with_children() - start, 1)}
    store.save(options.json, "measures", name, result.as_json() | cost)


def main(argv: Sequence[str] | None = None) -> None:
    arguments = vars(build_parser().parse_args(argv))
    names, show = arguments.pop("only"), arguments.pop("show")
    options = Options(**arguments)
    try:
        store.load(options.json, "measures")  # refuse a foreign file before any time is spent
        for name in () if show else names:
            print(f"{time.strftime('%H:%M:%S')} {name}", file=sys.stderr)
            take_measure(name, options)
        saved = store.load(options.json, "measures")
    except (EmixError, OSError) as error:
        sys.exit(f"Error: {error}")
    measures = {name: saved[name] for name in MEASURES if name in saved}
    print(render(measures, detailed=names) if measures else f"{options.json} holds no measure yet.")
