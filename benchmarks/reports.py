"""Measure `emix compare` and `emix report` on made-up tables of growing size.

Usage: python benchmarks/reports.py 1020 2040 10020

Each number is a count of runs, of 200 evaluations and 15 metrics each. The table grows by tasks, which is the
dearest way, since every task gets its own figures.
"""

import os
import subprocess
import sys
import tempfile
from itertools import islice, product
from pathlib import Path

import numpy as np

from emix.paper.published import ALGORITHMS

SEEDS = range(1, 6)
STEPS = range(10_000, 2_000_001, 10_000)
SHARED = [
    "test/win_rate",
    "test/return",
    "train/win_rate",
    "train/return",
    *(f"learn/m{i}" for i in range(3)),
]
SURPRISE = ["value", "energy", "energy_abs", "alive", "beta", *(f"value_agent_{i}" for i in range(3))]


def write_table(path: Path, runs: int) -> int:
    """Write the table and return its number of rows."""
    rng, rows = np.random.default_rng(0), 0
    values = np.array([f"{value:.4f}\n" for value in rng.random(1000)], dtype=object)
    tails = {}
    for algorithm in ALGORITHMS:
        metrics = SHARED + [f"{'surprise' if algorithm == 'emix' else 'learn'}/{name}" for name in SURPRISE]
        tails[algorithm] = np.array(
            [f"{step},{metric}," for step in STEPS for metric in metrics], dtype=object
        )
    with path.open("w") as file:
        file.write("backend,protocol,task,algorithm,seed,step,metric,value\n")
        for task, algorithm, seed in islice(product(range(runs), ALGORITHMS, SEEDS), runs):
            head, tail = f"sim,paper,map{task},{algorithm},{seed},", tails[algorithm]
            file.write(head + head.join(tail + rng.choice(values, len(tail))))
            rows += len(tail)
    return rows


def measure(*arguments: object) -> str:
    """Return a command's CPU time, its children's included, and the peak memory of its largest process."""
    process = subprocess.Popen(
        [sys.executable, "-m", "emix", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"emix {arguments[0]} failed")
    return f"{arguments[0]} {usage.ru_utime + usage.ru_stime:.0f} CPU-s, {usage.ru_maxrss / 2**20:.2f} GiB"


def main() -> None:
    for runs in map(int, sys.argv[1:] or ["1020"]):
        with tempfile.TemporaryDirectory() as folder:
            table = Path(folder, "table.csv")
            rows = write_table(table, runs)
            for command in (["compare", table, "--json"], ["report", table, "--out", Path(folder, "report")]):
                print(f"{runs:,} runs, {rows:,} rows: {measure(*command)}", flush=True)


if __name__ == "__main__":
    main()
