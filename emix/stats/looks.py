"""A group-sequential design: when a question looks at its results, and at what level."""

from math import ceil

# Runs often either learn or fail. With three a side, luck alone splits them cleanly once in 32 times.
MIN_SEEDS = 4
BATCH = 5
GROWTH = 1.5


def looks(first: int, most: int) -> list[int]:
    """Return the seeds per task at each look. They grow by half, since each look makes all stricter."""
    seeds = [first]
    while seeds[-1] < most:
        following = BATCH * ceil(seeds[-1] * GROWTH / BATCH)
        seeds.append(following if following * GROWTH**0.5 < most else most)
    return seeds


def level_of_each(looks: int, error: float) -> float:
    """Split the error evenly (Bonferroni), which holds however the seeds are shared out among tasks.

    O'Brien and Fleming's split would save seeds on a close question, and waste them on a plain one.
    """
    return 1 - error / looks
