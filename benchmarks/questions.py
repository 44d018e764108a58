"""Measure how often a question gets a wrong answer, on made-up studies whose true lead is known.

Usage: python -m benchmarks.questions [STUDIES]

Each study is asked after every seed up to 100, and is wrong if any of those answers is. What it costs is
that of a real study, which adds seeds in batches and stops at its first answer.
"""

import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from emix.compare.rule import ERROR, decide, next_seeds
from emix.stats.betting import lead_interval
from emix.stats.curves import Floats

Draw = Callable[[np.random.Generator, tuple[int, int]], Floats]  # scores from 0 to 1, [tasks, seeds]


class World(NamedTuple):
    name: str
    tasks: int
    ours: Draw
    theirs: Draw
    lead: float  # in points
    margin: float = 2.3
    rivals_seeds: int | None = None  # if seeds are added to our side alone


class Rates(NamedTuple):
    wrong_at_first: float
    ever_wrong: float
    right: float  # when the study stops
    seeds: float


@cache
def survey() -> Floats:
    """Return 40 seeds of QMIX on the paper's maps, [map, seed]. Five would hide its rare failures."""
    return np.loadtxt(Path(__file__).with_name("qmix_scores.csv"), delimiter=",").T


def like_survey(less: float) -> Draw:
    """Resample each map's scores, and scale them so that their mean is `less` points lower."""

    def draw(rng: np.random.Generator, size: tuple[int, int]) -> Floats:
        scores = survey()[: size[0]]
        picked = np.take_along_axis(scores, rng.integers(scores.shape[1], size=size), axis=1)
        return picked * (1 - less / 100 / scores.mean())

    return draw


def bell(mean: float) -> Draw:
    return lambda rng, size: rng.normal(mean / 100, 0.05, size).clip(0, 1)


def skewed(shift: float) -> Draw:
    return lambda rng, size: shift / 100 + 0.9 * rng.beta(6, 0.8, size)


def failing(rate: float, otherwise: float = 97.0) -> Draw:
    """Most runs win `otherwise` percent of 96 tests, and the rest none."""
    return lambda rng, size: (rng.random(size) >= rate) * rng.binomial(96, otherwise / 100, size) / 96


WORLDS = [
    *(World("Better, but fails 1 in 8", n, failing(1 / 8, 96), failing(0, 84), 0, 2) for n in (1, 12)),
    World("The same, against 6 seeds", 1, failing(1 / 8, 96), failing(0, 84), 0, 2, rivals_seeds=6),
    *(World("Survey", 12, like_survey(0), like_survey(lead), lead) for lead in (0, 2.3, 10)),
    World("Survey, against 5 seeds", 12, like_survey(0), like_survey(0), 0, rivals_seeds=5),
    *(World("Bell", n, bell(45 + x / 2), bell(45 - x / 2), x, 2) for n in (1, 3) for x in (0, 10, 50)),
    *(World("Skewed", n, skewed(0), skewed(0), 0, 5) for n in (1, 12)),
    *(World("Two humps", n, failing(0.5), failing(0.5), 0, 10) for n in (1, 12)),
    World("Two humps", 12, failing(0.5 - 10 / 97), failing(0.5), 10, 10),
    World("Two humps, against 5 seeds", 12, failing(0.5), failing(0.5), 0, 10, rivals_seeds=5),
    *(World("Rival fails 1 in 19", n, failing(0), failing(5 / 97), 5, 5) for n in (1, 12)),
]


def simulate(world: World, studies: int, most: int = 100, first: int = 5) -> Rates:
    rng, outcomes = np.random.default_rng(0), []
    is_true = {"ahead": world.lead > 0, "behind": world.lead < 0, "below_margin": world.lead < world.margin}
    for _ in range(studies):
        ours, theirs = (draw(rng, (world.tasks, most)) for draw in (world.ours, world.theirs))
        answers = {
            n: decide(
                lead_interval(ours[:, :n], theirs[:, : world.rivals_seeds or n], ERROR), world.margin / 100
            )
            for n in range(first, most + 1)
        }
        seeds = first
        while answers[seeds] == "undecided" and seeds < most:
            seeds = min(most, next_seeds(seeds))
        wrong = [not is_true.get(answer, True) for answer in answers.values()]
        outcomes.append((wrong[0], any(wrong), is_true.get(answers[seeds], False), seeds))
    return Rates(*np.mean(outcomes, axis=0))


def main(studies: int) -> None:
    print("| Scores | Maps | True lead | Margin | Wrong at 5 seeds | Ever wrong | Right | Mean seeds |")
    print("|---" + "|--:" * 7 + "|")
    for world in WORLDS:
        *shares, seeds = simulate(world, studies)
        cells = [world.name, world.tasks, world.lead, world.margin, *(f"{share:.1%}" for share in shares)]
        print(f"| {' | '.join(map(str, cells))} | {seeds:.0f} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
