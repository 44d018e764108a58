"""The policies that a publication ships: for each side of a question, the median seed's on each task."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emix.errors import EmixError, unknown_name
from emix.files import copy_file, write_text
from emix.questions.progress import progress_of
from emix.reporting.tables import to_csv
from emix.results.groups import Group
from emix.results.manifest import Manifest, Question
from emix.schema import check_name
from emix.training.folder import RunFolder

POLICIES_NAME = "policies"
INDEX_NAME = "index.csv"
INDEX_COLUMNS = ["folder", "backend", "seed", "metric", "score", "median", "seeds"]


class Chosen(NamedTuple):
    group: Group
    seed: int
    score: float
    run: RunFolder


def median_policies(manifest: Manifest, groups: Sequence[Group], question: str) -> dict[str, Chosen]:
    """Return, by its place in the folder of policies, each run nearest to its median that has weights."""
    if not manifest.questions:
        raise EmixError(f"--policies names a question, and the study {manifest.study} has none.")
    if question not in (names := [each.name for each in manifest.questions]):
        raise unknown_name("question", question, names)
    folders = {
        (run.protocol, run.versions["environment"], run.task, run.algorithm, run.seed): run.folder
        for run in manifest.runs
        if run.status == "finished"
    }
    chosen = {}
    for group in (g for each in manifest.questions if each.name == question for g in _sides(each, groups)):
        for seed, score in _from_median_outwards(group):
            run = RunFolder(folders[group.scope.protocol, group.version, group.task, group.algorithm, seed])
            if run.weights_file.is_file() and not run.fault_in_weights(run.finished()[1]):
                place = f"{check_name(group.task)}/{check_name(group.algorithm.replace(':', '.'))}"
                chosen[place] = Chosen(group, seed, score, run)
                break
    if not chosen:
        raise EmixError(
            f"No run of the question {question} has its weights here, so there is no policy to ship. "
            "Leave out --policies, or train some of its runs."
        )
    return chosen


def write_policies(chosen: dict[str, Chosen], publication: Path) -> None:
    """Each becomes a run folder without metrics, which `emix replay` and `load_policy` open."""
    rows = []
    for place, (group, seed, score, run) in chosen.items():
        for path in (run.config_file, run.weights_file, run.done_file):
            copy_file(path, publication / POLICIES_NAME / place / path.name)
        median, seeds = round(np.median(group.scores), 4), len(group.runs)
        rows.append((place, group.scope.backend, seed, group.metric, round(score, 4), median, seeds))
    text = to_csv(pd.DataFrame(rows, columns=INDEX_COLUMNS))
    # Policies that were shipped before, and not replaced now, stay listed.
    index = publication / POLICIES_NAME / INDEX_NAME
    earlier = index.read_text(errors="replace").splitlines()[1:] if index.exists() else []
    write_text(index, text + "".join(f"{row}\n" for row in earlier if row.partition(",")[0] not in chosen))


def shipped_weights(publication: Path) -> dict[str, Path]:
    """Return the files of weights by their SHA-256."""
    folders = map(RunFolder, (publication / POLICIES_NAME).glob("*/*"))
    return {run.weights_sha256(): run.weights_file for run in folders if run.weights_file.is_file()}


def _sides(question: Question, groups: Sequence[Group]) -> Iterator[Group]:
    """After a search, the sides are the settings that it chose."""
    labels = [question.algorithm, question.against]
    if question.schedule:
        labels = progress_of(question, question.schedule, groups).sides
    for group in groups:
        is_here = (group.scope.backend, group.scope.protocol) == (question.backend, question.protocol)
        if is_here and group.runs and group.task in question.tasks and group.algorithm in labels:
            yield group


def _from_median_outwards(group: Group) -> list[tuple[int, float]]:
    """Return each seed with its score. A tie, as of the middle two of an even number, goes to the lower."""
    scored, median = group.scores_by_seed(group.steps).items(), np.median(group.scores)
    return sorted(scored, key=lambda pair: (round(abs(pair[1] - median), 9), pair[0]))
