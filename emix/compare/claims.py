"""A paper's claim, and the one rule that turns evidence into a verdict on it.

A claim names a quantity and the range in which the claim is true. It is supported if the quantity's whole
interval lies inside that range, contradicted if it lies wholly outside, and inconclusive otherwise. A claim
that the baseline meets just as well says nothing for the paper's algorithm, and is not counted as supported.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from emix.compare.questions import has_learned
from emix.compare.rule import ERROR
from emix.compare.scores import Scores
from emix.results.groups import Group, scored
from emix.schema import Record
from emix.stats.estimates import Estimate
from emix.wording import counted, listed

Verdict = Literal["supported", "true of the baseline too", "contradicted", "inconclusive", "not tested"]

# With five claims at most, the chance of any wrong verdict on a topic and reading is within 5%.
MAX_CLAIMS_PER_TOPIC = 5
# For a t interval. With three runs a side, luck alone splits them cleanly once in 32 times.
MIN_SEEDS = 4


class Range(Record):
    above: float = -inf
    below: float = inf


class Claim(Range):
    statement: str
    source: str
    in_paper: str = ""  # the paper's own figure
    quantity: str
    needs: str  # the runs that would test it
    page: str = ""  # where its runs are shown
    # The readings that it is judged for, each on its own. Its `evidence` is then given the algorithm too.
    readings: list[str] = []  # noqa: RUF012
    # The quantity is either the lead of the paper's algorithm over each of these, as in anyone's question,
    against: list[str] = []  # noqa: RUF012
    condition: str = ""  # the label under which the policies are scored, if any
    # or what this function of the paper's makes of the runs.
    evidence: str = ""
    options: dict[str, str] = {}  # noqa: RUF012
    # Where `against` and `readings` are empty, a function that gives the baseline's own quantity.
    baseline_evidence: str = ""
    # Where the paper gives no number, the range is ours. Only the most lenient fair one can contradict it.
    lenient: Range | None = None
    needs_every_task: bool = False  # since its range is a mean over all the paper's
    min_quantities: int = 1  # with fewer, it can be contradicted but not supported
    stand_in: str = ""  # the task, if its rules are ours and not the paper's
    digits: int = 1

    @property
    def is_signed(self) -> bool:
        return bool(self.against) or self.above <= 0

    @property
    def needed(self) -> str:
        return self.needs + f", under {self.condition}" * bool(self.condition)


@dataclass(frozen=True)
class Quantity:
    """One of the quantities that a claim rests on."""

    label: str
    at_level: Callable[[float], Estimate]
    groups: Sequence[Group]
    doubt: str = ""  # why it cannot support the claim, wherever its interval lies
    in_paper: str = ""  # the paper's figure for just these tasks
    is_a_lead: bool = False  # its interval then holds with any number of seeds


@dataclass(frozen=True)
class Evidence:
    """A verdict with the quantity that decided it: the one least favourable to the claim."""

    verdict: Verdict
    quantity: Quantity
    estimate: Estimate
    level: float
    groups: list[Group]
    remarks: list[str]
    coverage: str = ""  # if it rests on only some of the paper's tasks, on how many


def lead(
    label: str,
    ours: Mapping[str, Group],
    theirs: Mapping[str, Group],
    tasks: Sequence[str],
    *,
    equivalence: bool = False,
) -> list[Quantity]:
    """Return the lead in points on the tasks that both ran. `equivalence` claims that it is small."""
    scores = Scores.of(ours, theirs, tasks=tasks).of_wins()
    if not scores:
        return []
    unlearned = [row.task for row in scores if equivalence and not has_learned(row)]
    doubt = f"neither side learned on {listed(unlearned)}" if unlearned else ""
    return [Quantity(label, lambda level: scores.lead(1 - level), scores.groups, doubt, is_a_lead=True)]


def level_for(quantities: Sequence[Quantity]) -> float:
    """Split the error among the quantities (Bonferroni)."""
    return 1 - ERROR / len(quantities)


def verdict_of(estimate: Estimate, claim: Claim) -> Verdict:
    if claim.above < estimate.low and estimate.high < claim.below:
        return "supported"
    widest = claim.lenient or claim
    if estimate.high < widest.above or widest.below < estimate.low:
        return "contradicted"
    return "inconclusive"


def is_met(claim: Claim, quantities: Sequence[Quantity]) -> bool:
    """Whether the measured values lie in the claim's range, however wide their intervals."""
    values = [quantity.at_level(0.5).value for quantity in quantities]
    return bool(values) and claim.above < min(values) and max(values) < claim.below


def judge(
    claim: Claim, measure: Callable[[Sequence[Group]], list[Quantity]], groups: Sequence[Group]
) -> Evidence | None:
    """Judge a claim on the groups of one scope. None if they do not test it."""
    every = measure(scored(groups))
    if not every:
        return None
    sound = every if every[0].is_a_lead else measure([g for g in groups if len(g.runs) >= MIN_SEEDS])
    quantities = sound or every
    used = _groups_behind(quantities)
    # Each lead over a named rival is a question, and has that question's interval.
    level = 1 - ERROR if claim.against else level_for(quantities)
    judged = [(quantity, quantity.at_level(level)) for quantity in quantities]
    quantity, estimate = min(judged, key=lambda pair: _favour(claim, pair[1]))
    verdict = verdict_of(estimate, claim)
    doubts = list(dict.fromkeys(quantity.doubt for quantity in (*every, *sound) if quantity.doubt))
    if len(quantities) < claim.min_quantities:
        doubts.append("only part of the claim was run")
    if not sound:
        verdict, doubts = "inconclusive", [f"a verdict needs {MIN_SEEDS} seeds", *doubts]
    elif verdict == "supported" and doubts:
        verdict = "inconclusive"
    elif verdict == "contradicted" and claim.stand_in:
        verdict = "inconclusive"
        doubts.insert(0, f"false on {claim.stand_in}, which cannot contradict the paper")
    elif verdict == "supported" and claim.stand_in:
        doubts.append(f"shown only on {claim.stand_in}")
    if thin := {group.task for group in _groups_behind(every) if group not in used}:
        doubts.append(f"leaves out comparisons with under {MIN_SEEDS} seeds on {counted(len(thin), 'task')}")
    if absent := sum(len(group.unscored) for group in used):
        doubts.append(f"{counted(absent, 'run')} not scored")
    if diverged := sum(len(group.diverged) for group in used):
        doubts.append(f"{counted(diverged, 'run')} diverged")
    return Evidence(verdict, quantity, estimate, level, used, doubts)


def _favour(claim: Claim, estimate: Estimate) -> tuple[int, float]:
    order = ["contradicted", "inconclusive", "supported"].index(verdict_of(estimate, claim))
    return order, min(estimate.value - claim.above, claim.below - estimate.value)


def _groups_behind(quantities: Sequence[Quantity]) -> list[Group]:
    return list(dict.fromkeys(group for quantity in quantities for group in quantity.groups))
