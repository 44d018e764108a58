"""The policies that a publication ships: the median seed's, for each side of a question."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emix.api import Results
from emix.compare.search import choose
from emix.errors import EmixError, unknown_name
from emix.files import copy_file, write_text
from emix.results.groups import Group
from emix.results.manifest import Question
from emix.results.run import Run
from emix.results.table import to_csv
from emix.runs.folder import RunFolder
from emix.schema import check_name

POLICIES_NAME = "policies"
INDEX_NAME = "index.csv"
INDEX_COLUMNS = ["folder", "backend", "seed", "metric", "score", "median", "seeds"]


class Chosen(NamedTuple):
    group: Group
    run: Run
    score: float


def median_policies(results: Results, question: str) -> dict[str, Chosen]:
    """Return, by its place in the folder of policies, each run nearest to its median that has weights."""
    if not results.questions:
        raise EmixError(f"--policies names a question, and the study {results.manifests[0].study} has none.")
    if question not in (names := [each.name for each in results.questions]):
        raise unknown_name("question", question, names)
    chosen = {}
    for group in (g for each in results.questions if each.name == question for g in _sides(each, results)):
        if median := median_with_weights(group):
            chosen[f"{check_name(group.task)}/{check_name(group.algorithm.replace(':', '.'))}"] = median
    if not chosen:
        raise EmixError(
            f"No run of the question {question} has its weights here, so there is no policy to ship. "
            "Leave out --policies, or train some of its runs."
        )
    return chosen


def has_weights(run: Run) -> bool:
    return RunFolder(run.folder).can_play()


def nearest_to_median(group: Group) -> list[int]:
    """Return the places of its runs. A tie, as of the middle two, goes to the lower seed."""
    return list(np.abs(group.scores - np.median(group.scores)).round(9).argsort(kind="stable"))


def median_with_weights(group: Group) -> Chosen | None:
    for index in nearest_to_median(group):
        if has_weights(group.runs[index]):
            return Chosen(group, group.runs[index], group.scores[index])
    return None


def write_policies(chosen: dict[str, Chosen], publication: Path) -> None:
    """Each becomes a run folder without metrics, which `emix replay` and `load_policy` open."""
    rows = []
    for place, (group, run, score) in chosen.items():
        folder = RunFolder(run.folder)
        for path in (folder.config_file, folder.weights_file, folder.done_file):
            copy_file(path, publication / POLICIES_NAME / place / path.name)
        median, seeds = round(np.median(group.scores), 4), len(group.runs)
        rows.append((place, group.scope.backend, run.seed, group.metric.name, round(score, 4), median, seeds))
    text = to_csv(pd.DataFrame(rows, columns=INDEX_COLUMNS))
    # Policies that were shipped before, and not replaced now, stay listed.
    index = publication / POLICIES_NAME / INDEX_NAME
    earlier = index.read_text(errors="replace").splitlines()[1:] if index.exists() else []
    write_text(index, text + "".join(f"{row}\n" for row in earlier if row.partition(",")[0] not in chosen))


def shipped_weights(publication: Path) -> dict[str, Path]:
    """Return the files of weights by their SHA-256."""
    folders = map(RunFolder, (publication / POLICIES_NAME).glob("*/*"))
    return {run.weights_sha256(): run.weights_file for run in folders if run.weights_file.is_file()}


def _sides(question: Question, results: Results) -> Iterator[Group]:
    """After a search, the sides are the settings that it chose."""
    labels = choose(question, results.groups_for(question)).question.sides
    for group in results.groups:
        is_here = (group.scope.backend, group.scope.protocol) == (question.backend, question.protocol)
        if is_here and group.runs and group.task in question.tasks and group.algorithm in labels:
            yield group
