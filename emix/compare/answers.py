"""A question's answer, with all that is needed to quote it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from emix.compare.baseline_tests import seeds_fixed_beforehand
from emix.compare.questions import scope_of, select
from emix.compare.rule import ERROR, Decision, decide, foresee
from emix.compare.scores import Scores
from emix.compare.search import choose
from emix.errors import EmixError
from emix.results.groups import Group, Scope
from emix.results.manifest import MAX_SEEDS, Question
from emix.results.names import label_of
from emix.wording import duration, number, p_value, percent

FORMAT = 3  # adds the condition and the drops
INTERVAL_NAME = f"{percent(1 - ERROR)} confidence interval"


@dataclass(frozen=True)
class Answer:
    name: str
    algorithm: str
    against: str
    margin: float
    answer: Decision = "undecided"
    lead: float | None = None  # None while there are no runs to compare, as are the next four
    low: float | None = None
    high: float | None = None
    improvement: float | None = None  # the chance that a run of ours outscores one of theirs
    p: float | None = None
    p_seeds: int | None = None  # where p comes from only the first seeds, their number
    runs: int = 0  # on both sides together
    unit: str = ""
    score: str = "final"
    metric: str = ""
    condition: str = ""
    drops: list[float] = field(default_factory=list)  # of the two sides, from their undisturbed scores
    source: str = ""
    tasks: list[str] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each task
    seeds: list[list[int]] = field(default_factory=list)  # of the two sides, on each task
    steps: list[int] = field(default_factory=list)
    seeds_needed: int | None = None  # per algorithm and task, in all
    cpu_seconds_needed: float | None = None  # beyond what has been trained
    search: dict[str, float] = field(default_factory=dict)  # the mean score of each setting tried
    remarks: list[str] = field(default_factory=list)

    @property
    def needs_seeds(self) -> bool:
        return self.lead is not None and self.answer == "undecided"

    @property
    def sentence(self) -> str:
        """Where the mean is undecided, what ranks show comes first."""
        ours, theirs = label_of(self.algorithm), label_of(self.against)
        if self.lead is None or self.low is None or self.high is None or self.p is None:
            return f"These runs cannot say whether {ours} beats {theirs}."
        ends = f"{number(self.low, signed=True)} to {number(self.high, signed=True)}"
        lead = f"its lead is {number(self.lead, signed=True)} {self.unit} ({INTERVAL_NAME}: {ends})"
        tested = f" on the first {self.p_seeds} seeds" if self.p_seeds else ""
        figures = f"(probability of improvement {self.improvement:.2f}, p {p_value(self.p)}{tested})"
        direction = "higher" if (self.improvement or 0) > 0.5 else "lower"
        ranks = f"{ours}'s runs usually score {direction} than {theirs}'s {figures}"
        if self.p > ERROR:
            ranks = f"Ranks do not show that either's runs usually score higher {figures}"
        elif self.answer == "undecided":
            return f"{ranks}; by how much on average is still open: {lead}."
        mean = {
            "ahead": f"{ours} is ahead of {theirs}",
            "behind": f"{ours} is behind {theirs}",
            "below_margin": f"{ours} does not lead {theirs} by the margin of {self.margin:g}",
            "undecided": f"Whether {ours} beats {theirs} is undecided",
        }[self.answer]
        return f"{mean}: {lead}. {ranks}."

    @property
    def scope(self) -> str:
        return scope_of(self.source, self.tasks, self.seeds, self.steps) if self.seeds else ""

    def __str__(self) -> str:
        return "\n".join(filter(None, [self.sentence, self.scope and f"Scope: {self.scope}.", *self.remarks]))

    def record(self) -> dict[str, object]:
        return {"format": FORMAT} | asdict(self)


def answer(question: Question, groups: Sequence[Group], of_study: Sequence[Question]) -> Answer:
    """Raise `EmixError` if the runs cannot answer it. The study's questions may have added some of them."""
    question, searched, about_search = choose(question, groups)
    scores, left_out, remarks = select(question, groups)
    lead, seeds = scores.lead(ERROR), scores.seeds
    first = seeds_fixed_beforehand([question, *of_study], scores.groups)
    improvement, p = scores.ranks(first)
    found = replace(
        _blank(question),
        answer=decide(lead, question.margin),
        lead=lead.value,
        low=lead.low,
        high=lead.high,
        improvement=improvement,
        p=p,
        p_seeds=first,
        runs=sum(map(sum, seeds)),
        unit=scores.unit,
        metric=scores.metric.name,
        drops=[scores.drop(0), scores.drop(1)] if scores.condition else [],
        source=scores.groups[0].scope.label,
        tasks=scores.tasks,
        left_out=left_out,
        seeds=seeds,
        steps=scores.steps,
        search=searched,
        remarks=[*remarks, *about_search],
    )
    return _with_outlook(found, scores) if found.needs_seeds else found


def answer_or_reason(question: Question, groups: Sequence[Group], of_study: Sequence[Question]) -> Answer:
    try:
        return answer(question, groups, of_study)
    except EmixError as error:
        return replace(_blank(question), remarks=[str(error)])


def _blank(question: Question) -> Answer:
    asked = {"name", "algorithm", "against", "margin", "score", "metric", "condition", "tasks"}
    source = (
        Scope(question.backend, question.protocol).label if question.backend and question.protocol else ""
    )
    return Answer(**question.model_dump(include=asked), source=source)


def _with_outlook(found: Answer, scores: Scores) -> Answer:
    outlook = foresee(scores.scaled(0), scores.scaled(1), found.margin / scores.points)
    if not outlook:
        remark = (
            f"Even {MAX_SEEDS:,} seeds per task would not decide so small a lead. Ask with a wider margin."
        )
        return replace(found, remarks=[remark, *found.remarks])
    (seeds, decision), seconds, time = outlook, None, "The logs give no CPU times."
    if all(group.cpu_seconds for group in scores.groups):
        seconds = sum((group.cpu_seconds or 0) * max(0, seeds - len(group.runs)) for group in scores.groups)
        time = f"That is {duration(seconds)} more of CPU time."
    remark = (
        f"About {seeds:,} seeds per algorithm and task would give “{decision.replace('_', ' ')}”, "
        f"if they score as those so far. {time}"
    )
    return replace(found, seeds_needed=seeds, cpu_seconds_needed=seconds, remarks=[remark, *found.remarks])
