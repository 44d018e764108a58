"""Grow a plan by the runs that its questions have asked for. That follows from the run folders alone."""

from emix.api import Results
from emix.questions.answers import Answer
from emix.questions.progress import Progress, progress_of
from emix.results.grouping import group_runs
from emix.study.manifest import planned_manifest
from emix.study.runs import Plan, PlannedRun
from emix.study.table import TableReader


class Follower:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.progress: dict[int, Progress] = {}  # by the question's place in the plan
        self.answers: list[Answer] = []
        self._reader = TableReader()
        self._runs: dict[tuple[object, ...], PlannedRun] = {}

    def advance(self) -> "Follower":
        """Take every look whose runs have ended, and add the runs of the next."""
        asked = {label for _, _, label, _ in self.plan.kinds}
        asked |= {side for question in self.plan.questions for side in (question.algorithm, question.against)}
        while True:
            manifest = planned_manifest(self.plan)
            entries, table = self._reader.read([run for run in manifest.runs if run.algorithm in asked])
            results = Results(group_runs(table, entries), [manifest])
            for number, question in enumerate(self.plan.questions):
                if question.schedule:
                    self.progress[number] = progress_of(question, question.schedule, results.groups)
            self.plan = self.plan.with_runs(run for number in self.progress for run in self.runs_of(number))
            if len(self.plan.runs) == len(manifest.runs):
                self.answers = results.answers()
                return self

    def runs_of(self, number: int) -> list[PlannedRun]:
        question, runs = self.plan.questions[number], []
        for wanted in self.progress[number].wanted:
            if (key := (question.backend, question.protocol, *wanted)) not in self._runs:
                self._runs[key] = self.plan.run_for(question, *wanted)
            runs.append(self._runs[key])
        return runs

    def awaited_by(self, number: int) -> list[PlannedRun]:
        return [run for run in self.runs_of(number) if not self._reader.has_ended(run)]

    def lines(self, *, with_looks_only: bool = False) -> list[str]:
        """Describe each question in a line, as it stood at the last `advance`."""
        lines = []
        for number, answer in enumerate(self.answers):
            if with_looks_only and number not in self.progress:
                continue
            state = ""
            if (progress := self.progress.get(number)) and progress.is_waiting:
                look = progress.look
                stage = f"at look {look.number} of {answer.looks}" if look else "in its search"
                state = f" is open, {stage}"
            lines.append(f"Question {answer.name}{state}: {answer.sentence}")
        return lines
