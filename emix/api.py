"""`emix.load_results`: results as DataFrames, and the answers to questions about them."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from emix.errors import EmixError, unknown_name
from emix.questions.answers import Answer, answer, answer_or_reason
from emix.questions.matchups import respelled
from emix.questions.papers import Paper, papers
from emix.results import frames
from emix.results.grouping import ranked, read_groups
from emix.results.groups import Group
from emix.results.manifest import DEFAULT_MARGIN, Manifest, Question
from emix.results.spelling import tidy
from emix.schema import parse

SEARCH_PAGE = "search"


def load_results(*paths: str | PathLike[str], at_step: int | None = None) -> "Results":
    """Read results tables, studies' folders and publications, as `emix report` does.

    Args:
        at_step: Score every run, finished or not, as if it had ended at this step.
    """
    if not paths:
        raise EmixError("Name a results table or a study's folder, as in load_results('published/survey').")
    if at_step is not None and at_step < 0:
        raise EmixError(f"The step at which to score should be 0 or more, not {at_step}.")
    groups, manifests = read_groups([Path(path) for path in paths], at_step)
    if at_step is not None and not any(group.runs for group in groups):
        causes = [run.reason for group in groups for run in group.absent]
        raise EmixError(f"No run was evaluated as far as step {at_step:,}." + f" Of the first, {causes[0]}.")
    return Results(groups, manifests)


class Results:
    """The runs of some tables. Its methods are public, and its attributes are not."""

    def __init__(self, groups: Sequence[Group], manifests: Sequence[Manifest] = ()) -> None:
        self.manifests = list(manifests)
        self.questions = [question for manifest in manifests for question in manifest.questions]
        self.papers: list[Paper] = [paper for paper in papers() if paper.is_tested_by(groups, manifests)]
        for group in groups:
            group.page, group.looks = self._page_of(group), self._looks_at(group)
        self.groups = ranked(groups, sorted({group.page for group in groups} - {""}))

    def __repr__(self) -> str:
        runs, tasks = sum(len(group.runs) for group in self.groups), {group.task for group in self.groups}
        return f"<Results: {runs:,} scored runs on {len(tasks):,} tasks>"

    def scores(self) -> pd.DataFrame:
        """Return each scored run's final score: its test win rate from 0 to 1, or else its test return."""
        return frames.run_scores(self.groups)

    def curves(self, metric: str | None = None) -> pd.DataFrame:
        """Return a row for each scored run and step. By default the metric is the one that is scored."""
        logged = sorted({name for group in self.groups for run in group.runs for name in run.curves})
        if metric is not None and (metric := tidy("metric", metric)) not in logged:
            raise unknown_name("metric", metric, logged)
        return frames.run_curves(self.groups, metric)

    def unscored(self) -> pd.DataFrame:
        """Return the runs that failed, stopped early or are missing, each with its cause."""
        return frames.unscored_runs(self.groups)

    def ask(
        self,
        algorithm: str,
        against: str,
        tasks: Iterable[str] | None = None,
        margin: float = DEFAULT_MARGIN,
        *,
        backend: str | None = None,
        protocol: str | None = None,
    ) -> Answer:
        """Say whether `algorithm` leads `against`, as a mean over tasks of the final score.

        Args:
            tasks: By default, all with a win rate that both ran.
            margin: The smallest lead that would matter, in points of win rate.
            backend, protocol: Where both ran in several. By default, the one with the most tasks.
        """
        fields = {"algorithm": algorithm, "against": against, "margin": margin}
        fields |= {"backend": backend or "", "protocol": protocol or ""}
        named = [tasks] if isinstance(tasks, str) else list(() if tasks is None else tasks)
        asked = parse(Question, fields | {"tasks": named}, "The question")
        # A study's question stopped adding seeds by its own rule, so it is answered by that rule.
        for question in self.questions:
            if question.schedule and _is_the_same(asked, question):
                return answer(question, self._of_study(question))
        return answer(respelled(asked, self.groups), self.groups)

    def answers(self) -> list[Answer]:
        """Return the answers to the studies' own questions, as in their answers.json."""
        return [answer_or_reason(question, self._of_study(question)) for question in self.questions]

    def _of_study(self, question: Question) -> list[Group]:
        """Leave out what another study or table holds in another version of the same task."""
        manifest = next(each for each in self.manifests if question in each.questions)
        versions = {(run.task, run.versions.get("environment")) for run in manifest.runs}
        versioned = {task for task, version in versions if version}
        return [
            group
            for group in self.groups
            if (group.task, group.version) in versions
            or (len(self.manifests) == 1 and group.task not in versioned)
        ]

    @cached_property
    def _searched(self) -> set[str]:
        searches = [question.search for question in self.questions if question.search]
        return {label for search in searches for side in search.candidates for label in side}

    def _page_of(self, group: Group) -> str:
        if group.algorithm in self._searched:
            return SEARCH_PAGE
        named = [paper.function(paper.page_of_variant) for paper in self.papers if paper.page_of_variant]
        return next(filter(None, (page_of(group.base, group.changes) for page_of in named)), "")

    def _looks_at(self, group: Group) -> int:
        looks = [
            len(question.schedule.looks)
            for question in self.questions
            if question.schedule and group.task in question.tasks and group.algorithm in _labels_of(question)
        ]
        return max(looks, default=1)


def _labels_of(question: Question) -> set[str]:
    sides = question.search.candidates if question.search else []
    return {question.algorithm, question.against, *(label for side in sides for label in side.values())}


def _is_the_same(asked: Question, question: Question) -> bool:
    sides = [tidy("algorithm", name) for name in (asked.algorithm, asked.against)]
    return (
        (*sides, asked.margin) == (question.algorithm, question.against, question.margin)
        and {tidy("task", task) for task in asked.tasks} in (set(), set(question.tasks))
        and asked.backend in ("", question.backend)
        and asked.protocol in ("", question.protocol)
    )
