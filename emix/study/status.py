"""How far a study has come, and how long the rest should take."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from emix.study.cost import START_SECONDS, Cost, estimate
from emix.study.run_state import RunState, state_of
from emix.study.runs import Plan, PlannedRun
from emix.wording import duration

# The model's estimate weighs as much as this much measured training, so the first runs do not swing it.
PRIOR_SECONDS = 30.0


def costs_of(plan: Plan) -> dict[Path, Cost]:
    """Estimate each run, once for all its seeds."""
    of_kind: dict[tuple[str, ...], Cost] = {}
    costs = {}
    for run in plan.jobs:
        kind = run.config.backend, run.config.protocol, run.config.task.name, run.label
        if kind not in of_kind:
            of_kind[kind] = estimate(run.config)
        costs[run.folder] = of_kind[kind]
    return costs


@dataclass(frozen=True)
class Status:
    study: str
    runs: list[tuple[PlannedRun, RunState]]
    costs: dict[Path, Cost]

    @classmethod
    def read(cls, plan: Plan, costs: dict[Path, Cost]) -> "Status":
        return cls(plan.study, [(run, state_of(run.folder)) for run in plan.jobs], costs)

    def counts(self) -> Counter[str]:
        return Counter(state.stage for _, state in self.runs)

    def seconds_left(self, at_once: int) -> float:
        """Scale the estimates by how long this study's training has really taken so far."""
        measured = expected = PRIOR_SECONDS
        left = []
        for run, state in self.runs:
            training = self.costs[run.folder].cpu_seconds - START_SECONDS
            measured += state.wall_seconds
            expected += training * state.share_done
            if state.stage in ("running", "waiting"):
                left.append(training * (1 - state.share_done) + START_SECONDS * (state.stage == "waiting"))
        return max([sum(left) / at_once, *left]) * measured / expected

    def line(self, at_once: int = 1) -> str:
        counts = self.counts()
        text = f"Study {self.study}: {counts['done']:,} of {len(self.runs):,} runs done"
        text += "".join(
            f", {counts[state]:,} {state}" for state in ("running", "failed", "waiting") if counts[state]
        )
        if counts["running"] or counts["waiting"]:
            at_once = max(at_once, counts["running"])
            text += f". About {duration(self.seconds_left(at_once))} of training left, {at_once} at a time"
        return text + "."

    def failures(self) -> list[str]:
        return [
            f"{run.title} failed: {state.reason}\n  Its log: {run.log}"
            for run, state in self.runs
            if state.stage == "failed"
        ]
