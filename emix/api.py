"""`emix.load_results`: results as DataFrames, and the one way to an answer about them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from emix.built_in import BUILT_IN
from emix.compare.answers import Answer, answer, answer_or_reason
from emix.compare.papers import Judgement, Paper, papers, verdict_table
from emix.compare.questions import respelled
from emix.compare.rankings import Ranking, rank, ranking_or_reason
from emix.errors import EmixError, unknown_name
from emix.fidelity.record import SHIPPED, read_fidelity
from emix.importers.logs import read_results
from emix.results import frames
from emix.results.conditions import PREFIX, find_label, groups_under, labels_in
from emix.results.grouping import group_runs
from emix.results.groups import Group, by_algorithm, scored
from emix.results.manifest import FIDELITY_NAME, ConditionEntry, Manifest, Question, locate
from emix.results.names import is_grid_task, task_order
from emix.results.run import Run, split
from emix.results.spelling import tidy
from emix.schema import parse
from emix.wording import listed

FIDELITY_MARKS = {"misses": "misses fidelity targets", "no evidence": "no fidelity evidence", "meets": ""}
Location = str | PathLike[str]


def load_results(*paths: Location, at_step: int | None = None, fidelity: Location | None = None) -> "Results":
    """Read results tables, studies' folders and publications, as `emix report` does.

    Args:
        at_step: Score every run, finished or not, as if it had ended at this step.
        fidelity: Output of `emix fidelity`. By default a study's own, or else the one that ships with emix.
    """
    if not paths:
        raise EmixError("Name a results table or a study's folder, as in load_results('published/survey').")
    if at_step is not None and at_step < 0:
        raise EmixError(f"The step at which to score should be 0 or more, not {at_step}.")
    files = list(map(Path, paths))
    results = Results(*read_results(files), Path(fidelity or fidelity_in(files)), at_step)
    if at_step is not None and not any(group.finished for group in results.groups):
        cause = next((run.reason for group in results.groups for run in group.unscored), "it has no score")
        raise EmixError(f"No run was evaluated as far as step {at_step:,}. Of the first, {cause}.")
    return results


def fidelity_in(paths: Iterable[Path]) -> Path:
    """Return the measurement of the first study among these folders and tables that has one."""
    studies = (path if path.is_dir() else path.parent for path in paths if path.is_dir() or locate(path)[1])
    own = (folder / FIDELITY_NAME for folder in studies)
    return next(filter(Path.exists, own), SHIPPED)


class Results:
    """A set of runs, complete when it is made. Only the methods that docs/reports.md lists are public."""

    def __init__(
        self,
        runs: Sequence[Run],
        manifests: Sequence[Manifest] = (),
        fidelity: Path = SHIPPED,
        at_step: int | None = None,
    ) -> None:
        self.runs, self.manifests, self.fidelity = tuple(runs), tuple(manifests), read_fidelity(fidelity)
        self.questions = tuple(question for manifest in manifests for question in manifest.questions)
        self._at_step, groups = at_step, list(group_runs(runs, at_step))
        self.papers = tuple(paper for paper in papers() if paper.is_tested_by(groups, manifests))
        self._by_score = {("", ""): self._placed(groups)}  # by metric and condition
        searches = [question.search for question in self.questions if question.search]
        self._searched = {label for search in searches for side in search.candidates for label in side}
        self.groups = self.scored_by(None)

    def __repr__(self) -> str:
        runs, tasks = sum(len(group.runs) for group in self.groups), {group.task for group in self.groups}
        return f"<Results: {runs:,} scored runs on {len(tasks):,} tasks>"

    def scores(self, condition: str | None = None) -> pd.DataFrame:
        """Return each scored run's final score: its test win rate from 0 to 1, or else its test return."""
        return frames.run_scores(self.scored_by(None, condition))

    def curves(self, metric: str | None = None) -> pd.DataFrame:
        """Return a row for each scored run and step. By default the metric is the one that is scored."""
        return frames.run_curves(self.groups, metric and self._logged(metric))

    def unscored(self) -> pd.DataFrame:
        """Return the runs that diverged, failed, stopped early or are missing, each with its cause."""
        return frames.unscored_runs(self.groups)

    def ask(
        self,
        algorithm: str | None = None,
        against: str | None = None,
        tasks: Iterable[str] | None = None,
        margin: float | None = None,
        *,
        question: str | None = None,
        score: str | None = None,
        metric: str | None = None,
        condition: str | None = None,
        backend: str | None = None,
        protocol: str | None = None,
    ) -> Answer:
        """Say whether `algorithm` leads `against`, as a mean over tasks.

        Args:
            tasks: By default, all with a win rate that both ran.
            margin: The smallest lead that would matter, in the answer's unit. By default 2.
            question: The name of a study's question, which then gives all that is not given here.
            score: "final", the default, or "auc", the average over training.
            metric: By default the test win rate, or else the test return.
            condition: One of a study's conditions, as NAME or NAME=STRENGTH, to score the policies under.
            backend, protocol: Where both ran in several. By default, the one with the most tasks.
        """
        given = {"margin": margin, "score": score, "metric": metric, "condition": condition}
        given |= {"backend": backend, "protocol": protocol}
        own = self.named(question, algorithm, against) if question else []
        if len(own) > 1:
            raise EmixError(
                f"The question {question} has several rivals. Name one: {listed(q.against for q in own)}."
            )
        if own and own[0].rank:
            raise EmixError(f"The question {question} is a ranking. Ask it with `emix rank`.")
        if not own and not (algorithm and against):
            raise EmixError("Name an algorithm and one to set it against, or a study's question.")
        base = own[0] if own else Question(algorithm=str(algorithm), against=str(against))
        return answer(*self._posed(base, tasks, given), self.questions)

    def rank(
        self,
        algorithms: Iterable[str] | None = None,
        tasks: Iterable[str] | None = None,
        margin: float | None = None,
        **options: str | None,
    ) -> pd.DataFrame:
        """Return each algorithm's mean and its range of possible ranks. The options are those of `ask`."""
        ranking = self.ranking(algorithms, tasks, margin, **options)
        table = pd.DataFrame(ranking.records())
        table.attrs = {"is_settled": ranking.is_settled, "scope": ranking.scope, "remarks": ranking.remarks}
        return table

    def ranking(
        self,
        algorithms: Iterable[str] | None = None,
        tasks: Iterable[str] | None = None,
        margin: float | None = None,
        *,
        question: str | None = None,
        **options: str | None,
    ) -> Ranking:
        """By default of all algorithms, less the variants that have pages of their own."""
        own = self.named(question) if question else []
        if own and own[0].rank and not algorithms:
            return rank(*self._posed(own[0], tasks, {"margin": margin} | options))
        usual = [side for each in own for side in each.sides] or by_algorithm(
            g for g in scored(self.groups) if not g.page
        )
        names = _as_list(algorithms) or list(dict.fromkeys(usual))
        if len(names) < 2:
            raise EmixError("A ranking needs at least two algorithms with scored runs.")
        base = own[0].model_copy(update={"rank": names, "search": None}) if own else Question(rank=names)
        return rank(*self._posed(base, tasks, {"margin": margin} | options))

    def answers(self, questions: Iterable[Question] = ()) -> list[Answer]:
        """Return the answers to the studies' own questions, as in their answers.json."""
        pairs = [question for question in questions or self.questions if not question.rank]
        return [answer_or_reason(pair, self.groups_for(pair), self.questions) for pair in pairs]

    def outcome(self, question: Question) -> Answer | Ranking:
        if question.rank:
            return ranking_or_reason(question, self.groups_for(question))
        return answer_or_reason(question, self.groups_for(question), self.questions)

    def named(self, name: str, algorithm: str | None = None, against: str | None = None) -> list[Question]:
        """Return a study's question once for each of its rivals."""
        studies = {
            m.study: own for m in self.manifests if (own := [q for q in m.questions if q.name == name])
        }
        if not studies:
            if not self.questions:
                raise EmixError(
                    "These results have no questions of their own. Name an algorithm and its rival."
                )
            raise unknown_name("question", name, [question.name for question in self.questions])
        own, *others = studies.values()
        if any(other != own for other in others):
            raise EmixError(
                f"The studies {listed(sorted(studies))} each have a question {name}. Give only one."
            )
        for side, label in (("algorithm", algorithm), ("against", against)):
            present = [getattr(question, side) for question in own]
            if label and not (own := [q for q in own if getattr(q, side) == tidy("algorithm", label)]):
                raise unknown_name(f"side of the question {name}", label, present)
        return own

    def scored_by(self, metric: str | None, condition: str | None = None) -> Sequence[Group]:
        """Return the groups under any metric and condition, less the runs that only searched for settings."""
        name = self._logged(metric) if metric else ""
        every = self._grouped(name, self._evaluated(condition, name) if condition else "")
        return tuple(group for group in every if group.algorithm not in self._searched)

    def groups_for(self, question: Question) -> Sequence[Group]:
        """For a study's question, leave out what others hold in another version of the same task."""
        groups = self._grouped(question.metric, question.condition)
        manifest = next(
            (m for m in self.manifests if any(q.name == question.name for q in m.questions)), None
        )
        if not (manifest and question.backend):
            return groups
        versions = {(run.task, run.versions.get("environment")) for run in manifest.runs}
        versioned = {task for task, version in versions if version}
        return [
            group
            for group in groups
            if (group.task, group.version) in versions
            or (len(self.manifests) == 1 and group.task not in versioned)
        ]

    @cached_property
    def judgements(self) -> list[tuple[Paper, list[Judgement]]]:
        return [(paper, paper.judgements(self.groups)) for paper in self.papers]

    def verdicts(self) -> pd.DataFrame:
        judged = [each for _, judgements in self.judgements for each in judgements]
        return verdict_table(judged, [check for paper in self.papers for check in paper.checked()])

    def require_baseline(self, baseline: str) -> None:
        algorithms = sorted({group.algorithm for group in self.groups})
        if algorithms and baseline not in algorithms:
            raise unknown_name("baseline", baseline, algorithms)

    def _posed(
        self, base: Question, tasks: Iterable[str] | None, options: Mapping[str, object]
    ) -> tuple[Question, Sequence[Group]]:
        """Lay what the user gave over a question, and return it with the groups that may answer it."""
        given = {key: value for key, value in options.items() if value is not None}
        question = parse(
            Question, dict(base) | given | {"tasks": _as_list(tasks) or base.tasks}, "The question"
        )
        question = question.model_copy(update={"metric": question.metric and self._logged(question.metric)})
        if question.condition:
            label = self._evaluated(question.condition, question.metric)
            question = question.model_copy(update={"condition": label})
        if base.search and question.model_copy(update={"margin": base.margin}) != base:
            raise EmixError(f"The question {base.name} has a search, so only its margin can be changed.")
        return question if base.search else respelled(question, self.groups), self.groups_for(question)

    def _logged(self, metric: str) -> str:
        logged = sorted({name for run in self.runs for name in run.curves if not name.startswith(PREFIX)})
        if (name := tidy("metric", metric)) not in logged:
            raise unknown_name("metric", metric, logged)
        return name

    def _evaluated(self, condition: str, metric: str) -> str:
        """Return the condition's label, with its strength."""
        label = find_label(condition, labels_in(self.runs))
        if self._at_step is not None:
            raise EmixError("Only a run's final policy is evaluated under a condition. Leave out --at-step.")
        if label not in self.conditions:
            raise EmixError(f"The studies define the condition {label} in different ways. Give only one.")
        if not self._grouped(metric, label):
            raise EmixError(f"Under {label}, the runs have no {metric or 'score'}.")
        return label

    @cached_property
    def conditions(self) -> dict[str, ConditionEntry | None]:
        """By label, what the manifests say of each. One that they define in different ways is left out."""
        entries = split((each for m in self.manifests for each in m.conditions), lambda each: each.label)
        labels = labels_in(self.runs) if self._at_step is None else []
        return {
            label: entries[label][0] if label in entries else None
            for label in dict.fromkeys([*(label for label in entries if label in labels), *labels])
            if len({each.model_copy(update={"episodes": 1}).digest for each in entries.get(label, [])}) < 2
        }

    def _grouped(self, metric: str, condition: str = "") -> Sequence[Group]:
        if condition and condition not in self.conditions:
            return ()
        if (metric, condition) not in self._by_score:
            self._by_score[metric, condition] = (
                tuple(groups_under(self._grouped(metric), condition))
                if condition
                else self._placed(list(group_runs(self.runs, self._at_step, metric)))
            )
        return self._by_score[metric, condition]

    def _placed(self, groups: Sequence[Group]) -> Sequence[Group]:
        """Built-in algorithms come first, then the others by name, and last those on pages of their own."""
        pages = {group: self._page_of(group) for group in groups}
        order = dict.fromkeys(
            [*BUILT_IN, *(name for _, name in sorted((pages[g], g.algorithm) for g in groups))]
        )
        ranks = {algorithm: rank for rank, algorithm in enumerate(order)}
        return tuple(
            replace(group, rank=ranks[group.algorithm], page=pages[group], fidelity=self._mark(group))
            for group in sorted(groups, key=lambda g: (g.scope, task_order(g.task), ranks[g.algorithm]))
        )

    def _page_of(self, group: Group) -> str:
        named = [paper.function(paper.page_of_variant) for paper in self.papers if paper.page_of_variant]
        return next(filter(None, (page_of(group.base, group.changes) for page_of in named)), "")

    def _mark(self, group: Group) -> str:
        if group.scope.backend != "sim" or is_grid_task(group.task):
            return ""
        # A measurement says nothing about another version of the simulator.
        applies = group.env_version in ("", self.fidelity.version)
        return FIDELITY_MARKS[self.fidelity.standing(group.task) if applies else "no evidence"]


def _as_list(names: Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(() if names is None else names)
