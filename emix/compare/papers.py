"""A paper's claims as data, in a paper.yaml beside the code that they name. Nothing imports a paper.

emix finds each paper.yaml one folder below emix/, such as this emix/vdn_paper/paper.yaml:

    title: VDN paper
    citation: Sunehag et al. (2017)
    subject: vdn
    tasks: [3m, 8m]
    claims:
      Battle maps:
        - statement: VDN beats IQL
          source: Section 5
          quantity: VDN's lead in points
          needs: VDN and IQL
          against: [iql]
          above: 0

A claim with `against` is a lead, whose interval comes from the code that answers any question. For another
quantity, `evidence` names a function in the paper's folder. A study tests a paper if it trains the `subject`,
unless all its questions are about other algorithms.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from emix.compare.claims import Claim, Evidence, Quantity, Verdict, is_met, judge, lead
from emix.files import read_yaml
from emix.results.conditions import groups_under
from emix.results.groups import Group, by_scope, scored, unmodified
from emix.results.manifest import Manifest
from emix.results.names import DEFAULT_BASELINE, label_of
from emix.schema import Record, parse
from emix.wording import number

PACKAGE = Path(__file__).parents[1]
COMPUTED = "numerical check"


class Check(NamedTuple):
    """A statement of theory, computed on problems small enough to solve exactly."""

    statement: str
    source: str
    holds: bool
    evidence: str

    @property
    def verdict(self) -> Verdict:
        return "supported" if self.holds else "contradicted"


class Judgement(NamedTuple):
    """A claim, with its evidence in each scope that tests it. The widest comes first, and is the verdict."""

    topic: str
    claim: Claim
    reading: str  # the algorithm that it was judged for
    evidence: list[Evidence]

    @property
    def verdict(self) -> Verdict:
        return self.evidence[0].verdict if self.evidence else "not tested"


class Paper(Record):
    """Functions are named as module:function, within the paper's folder."""

    folder: Path
    title: str
    citation: str
    subject: str  # the algorithm that it proposes
    baseline: str = DEFAULT_BASELINE  # the one that it builds on
    # Where it can be read in several ways: each algorithm that is a reading of it, and how it reads it.
    readings: dict[str, str] = {}  # noqa: RUF012
    tasks: list[str]  # those that its claims about win rates cover
    claims: dict[str, list[Claim]]  # by topic
    # By the name of its notebook in reports/, the title of each page that results which test it get.
    pages: dict[str, str] = {}  # noqa: RUF012
    page_of_variant: str = ""  # from an algorithm's base and changes to one of `pages`, or ""
    lead_in_paper: str = ""  # from two algorithms and some tasks to the lead that the paper prints
    cautions: str = ""  # from the groups to notes that stand beside its verdicts
    u_tables: str = ""  # from the groups to its own U statistics, beside theirs
    notes: list[str] = []  # noqa: RUF012
    checks: str = ""  # gives a list of `Check`

    @property
    def subjects(self) -> set[str]:
        return {self.subject, *self.readings}

    def function(self, name: str) -> Callable[..., Any]:
        module, _, attribute = name.partition(":")
        found: Callable[..., Any] = getattr(import_module(f"emix.{self.folder.name}.{module}"), attribute)
        return found

    def is_tested_by(self, groups: Sequence[Group], manifests: Sequence[Manifest]) -> bool:
        """A study tests the paper if it trains the paper's algorithm, other than as a mere baseline."""
        others = [manifest for manifest in manifests if not self._is_studied_in(manifest)]
        as_baseline = {run.algorithm for manifest in others for run in manifest.runs}
        elsewhere = any(
            group.base in self.subjects and group.algorithm not in as_baseline for group in groups
        )
        return elsewhere or len(others) < len(manifests)

    def judge(self, claim: Claim, groups: Sequence[Group], reading: str = "") -> Evidence | None:
        groups = groups_under(groups, claim.condition) if claim.condition else groups
        found = judge(claim, partial(self._measure, claim, reading or self.subject), groups)
        if not found:
            return None
        tasks = {group.task for group in found.groups}
        if tasks < set(self.tasks):
            if claim.needs_every_task:
                return None
            found = replace(found, coverage=f"{len(tasks)} of the paper's {len(self.tasks)} tasks")
        alike = scored(group for group in groups if group.task in tasks)
        if found.verdict == "supported" and is_met(claim, self._measure_baseline(claim, alike)):
            return replace(found, verdict="true of the baseline too")
        return found

    def judgements(self, groups: Sequence[Group]) -> list[Judgement]:
        scopes, judged = by_scope(groups).values(), []
        trained = {self.subject, *(group.base for group in groups)}
        for topic, claims in self.claims.items():
            for claim in claims:
                for reading in (name for name in claim.readings or [self.subject] if name in trained):
                    evidence = [found for own in scopes if (found := self.judge(claim, own, reading))]
                    widest_first = sorted(evidence, key=lambda found: -len({g.task for g in found.groups}))
                    judged.append(Judgement(topic, claim, reading, widest_first))
        return judged

    def checked(self) -> list[Check]:
        return list(self.function(self.checks)()) if self.checks else []

    def _is_studied_in(self, manifest: Manifest) -> bool:
        labels = {run.algorithm for run in manifest.runs if run.base in self.subjects}
        asked = {name for question in manifest.questions for name in question.rank or [question.algorithm]}
        return bool(labels) and (not asked or bool(asked & (labels | self.subjects)))

    def _measure(self, claim: Claim, algorithm: str, groups: Sequence[Group]) -> list[Quantity]:
        if not claim.evidence:
            return self._leads(claim, algorithm, groups)
        reading = {"reading": algorithm} if claim.readings else {}
        return list(self.function(claim.evidence)(groups, **reading, **claim.options))

    def _measure_baseline(self, claim: Claim, groups: Sequence[Group]) -> list[Quantity]:
        """Put the baseline in the place of the paper's algorithm, if the claim makes sense for it."""
        if claim.baseline_evidence:
            return list(self.function(claim.baseline_evidence)(groups))
        return self._measure(claim, self.baseline, groups) if claim.against or claim.readings else []

    def _leads(self, claim: Claim, algorithm: str, groups: Sequence[Group]) -> list[Quantity]:
        ours, quantities = unmodified(groups, algorithm), []
        for other in claim.against:
            label, theirs = f"against {label_of(other)}", unmodified(groups, other)
            label += f" under {claim.condition}" * bool(claim.condition)
            for quantity in lead(label, ours, theirs, self.tasks, equivalence=claim.above < 0):
                if self.lead_in_paper and not claim.condition:
                    tasks = {group.task for group in quantity.groups}
                    printed = number(
                        self.function(self.lead_in_paper)(self.subject, other, tasks), signed=True
                    )
                    quantity = replace(quantity, in_paper=f"{printed} points on the same maps")
                quantities.append(quantity)
        return quantities


@cache
def papers() -> list[Paper]:
    files = sorted(PACKAGE.glob("*/paper.yaml"))
    return [parse(Paper, {"folder": path.parent} | read_yaml(path), path) for path in files]


def scope_of(claim: Claim, found: Evidence) -> str:
    return found.groups[0].scope.label + ", stand-in rules" * bool(claim.stand_in)


def verdict_table(judgements: Iterable[Judgement], checks: Iterable[Check] = ()) -> pd.DataFrame:
    """Return a row for each claim, reading and scope, and for each check. Its quantity gives a row's unit."""
    rows: list[dict[str, object]] = []
    for _, claim, reading, evidence in judgements:
        row: dict[str, object] = {"claim": claim.statement, "reading": reading, "verdict": "not tested"}
        row |= {"quantity": claim.quantity, "true_above": claim.above, "true_below": claim.below}
        rows += [
            row
            | {"verdict": found.verdict, "scope": scope_of(claim, found), "part": found.quantity.label}
            | {"level": found.level, "remarks": "; ".join(filter(None, [found.coverage, *found.remarks]))}
            | found.estimate._asdict()
            for found in evidence
        ] or [row]
    rows += [
        {"claim": c.statement, "verdict": c.verdict, "scope": COMPUTED, "part": c.source} for c in checks
    ]
    columns = "claim reading verdict scope quantity true_above true_below part value low high level remarks"
    return pd.DataFrame(rows, columns=columns.split())
