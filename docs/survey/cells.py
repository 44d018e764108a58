"""How the survey's tables write a lead, a win rate or a distance."""

from collections.abc import Iterable, Sequence

import numpy as np

from emix.compare.answers import INTERVAL_NAME, Answer
from emix.compare.rule import ERROR
from emix.paper import health, published
from emix.paper.pages.influence import distances
from emix.results.names import label_of
from emix.results.run import Run
from emix.stats.estimates import mean_interval
from emix.wording import number, p_value, span

LEAD_HEADER = "Lead of", "In the paper", "Here", INTERVAL_NAME, "Answer", "Its runs' scores"


def lead_row(found: Answer) -> list[str]:
    return [
        f"{label_of(found.algorithm)} over {label_of(found.against)}",
        in_paper(found),
        signed(found.lead),
        ends(found),
        found.answer.replace("_", " "),
        by_ranks(found),
    ]


def by_ranks(found: Answer) -> str:
    assert found.p is not None and found.improvement is not None
    usually = "usually higher" if found.improvement > 0.5 else "usually lower"
    return f"{usually if found.p <= ERROR else 'not shown to differ'} (p = {p_value(found.p)})"


def seeds(found: Answer) -> str:
    return span(count for sides in found.seeds for count in sides)


def in_paper(found: Answer) -> str:
    return signed(published.gain("emix", found.against, found.tasks))


def ends(found: Answer) -> str:
    return f"{signed(found.low)} to {signed(found.high)}"


def wins(scores: np.ndarray) -> str:
    spread = f" ({100 * scores.min():.0f} to {100 * scores.max():.0f})"
    return f"{100 * scores.mean():.0f}" + spread * (len(scores) > 1)


def distance(runs: Iterable[Run], metric: str) -> str:
    return np.format_float_positional(np.median(distances(runs, metric)), 2, fractional=False, trim="-")


def networks(runs: Iterable[Run]) -> str:
    return ", ".join(f"{count} {state}" for state, count in sorted(health.states_of(runs).items())) or "–"


def mean(scores: np.ndarray) -> str:
    """With half the width of its 95% t interval."""
    centre, _, high = mean_interval(scores)
    return f"{number(centre)} ± {number(high - centre)}"


def signed(points: float | None) -> str:
    return "–" if points is None else number(points, signed=True)


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))
