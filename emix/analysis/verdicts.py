"""The one rule that turns evidence into a verdict.

A claim names a quantity and the range in which the claim is true. It is supported if the quantity's whole
interval lies inside that range, contradicted if it lies wholly outside, and inconclusive otherwise.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from emix.analysis.estimates import Estimate
from emix.analysis.results import Group
from emix.analysis.wording import counted

Verdict = Literal["supported", "contradicted", "inconclusive", "not tested"]

# The chance of a wrong verdict on one claim. With five claims at most, a topic's is within 5%.
CLAIM_ERROR = 0.01
MAX_CLAIMS_PER_TOPIC = 5
# Runs often either learn or fail. With three a side, luck alone splits them cleanly once in 32 times.
MIN_SEEDS = 4


@dataclass(frozen=True)
class Part:
    """One quantity that a claim rests on."""

    label: str
    at_level: Callable[[float], Estimate]
    groups: Sequence[Group]
    doubt: str = ""  # why it cannot support the claim, wherever its interval lies
    paper: str = ""  # the paper's figure for just these tasks


@dataclass(frozen=True)
class Claim:
    statement: str
    source: str
    paper: str
    quantity: str
    parts: Callable[[Sequence[Group]], list[Part]]
    needs: str  # the runs that would test it
    above: float = -inf
    below: float = inf
    min_parts: int = 1  # with fewer, it can be contradicted but not supported
    digits: int = 1


@dataclass(frozen=True)
class Finding:
    """A verdict with the part that decided it: the one least favourable to the claim."""

    verdict: Verdict
    part: Part
    estimate: Estimate
    level: float
    groups: list[Group]
    remarks: list[str]


def verdict_of(estimate: Estimate, above: float, below: float) -> Verdict:
    if above < estimate.low and estimate.high < below:
        return "supported"
    if estimate.high < above or below < estimate.low:
        return "contradicted"
    return "inconclusive"


def judge(claim: Claim, groups: Sequence[Group]) -> Finding | None:
    """Judge a claim on the groups of one scope. None if they do not test it."""
    every_part = claim.parts([group for group in groups if group.runs])
    if not every_part:
        return None
    sound_parts = claim.parts([group for group in groups if len(group.runs) >= MIN_SEEDS])
    parts = sound_parts or every_part
    level = 1 - CLAIM_ERROR / len(parts)
    judged = [(part, part.at_level(level)) for part in parts]
    part, estimate = min(judged, key=lambda pair: _favour(claim, pair[1]))
    verdict = verdict_of(estimate, claim.above, claim.below)
    doubts = list(dict.fromkeys(part.doubt for part in parts if part.doubt))
    if len(parts) < claim.min_parts:
        doubts.append("only part of the claim was run")
    if not sound_parts:
        verdict, doubts = "inconclusive", [f"a verdict needs {MIN_SEEDS} seeds", *doubts]
    elif verdict == "supported" and doubts:
        verdict = "inconclusive"
    used = _groups_in(parts)
    if thin := {group.task for group in _groups_in(every_part) if group not in used}:
        doubts.append(f"leaves out comparisons with under {MIN_SEEDS} seeds on {counted(len(thin), 'task')}")
    if absent := sum(len(group.absent) for group in used):
        doubts.append(f"{counted(absent, 'run')} not scored")
    return Finding(verdict, part, estimate, level, used, doubts)


def _favour(claim: Claim, estimate: Estimate) -> tuple[int, float]:
    order = ["contradicted", "inconclusive", "supported"].index(
        verdict_of(estimate, claim.above, claim.below)
    )
    return order, min(estimate.value - claim.above, claim.below - estimate.value)


def _groups_in(parts: Sequence[Part]) -> list[Group]:
    return list(dict.fromkeys(group for part in parts for group in part.groups))
