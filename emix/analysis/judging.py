"""Put every claim to a report's runs."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import pandas as pd

from emix.analysis.claims import CLAIMS
from emix.analysis.names import is_grid_task
from emix.analysis.report import Report
from emix.analysis.verdicts import Claim, Finding, Verdict, judge


class Entry(NamedTuple):
    topic: str
    claim: Claim
    finding: Finding | None

    @property
    def verdict(self) -> Verdict:
        return self.finding.verdict if self.finding else "not tested"

    @property
    def scope(self) -> str:
        if self.finding is None:
            return ""
        stand_in = all(is_grid_task(group.task) for group in self.finding.groups)
        return self.finding.groups[0].scope.label + (", stand-in rules" if stand_in else "")


@cache
def entries(report: Report) -> list[Entry]:
    """Return each claim once for every scope that tests it, or once as not tested."""
    scopes, found = report.scopes.values(), []
    for topic, claims in CLAIMS.items():
        for claim in claims:
            findings = [finding for groups in scopes if (finding := judge(claim, groups))]
            found += [Entry(topic, claim, finding) for finding in findings] or [Entry(topic, claim, None)]
    return found


def verdict_table(judged: Iterable[Entry]) -> pd.DataFrame:
    return pd.DataFrame(map(_record, judged))


def _record(entry: Entry) -> dict[str, object]:
    claim, finding = entry.claim, entry.finding
    record: dict[str, object] = {"claim": claim.statement, "verdict": entry.verdict, "scope": entry.scope}
    record |= {"quantity": claim.quantity, "true_above": claim.above, "true_below": claim.below}
    record |= dict.fromkeys(["part", "value", "low", "high", "level", "remarks"])
    if finding:
        record |= {"part": finding.part.label, "level": finding.level, "remarks": "; ".join(finding.remarks)}
        record |= finding.estimate._asdict()
    return record
