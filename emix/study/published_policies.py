"""The policies that a publication ships: for each side of a question, the median seed's on each task."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from emix.errors import unknown_name
from emix.files import replacing, write_text
from emix.reporting.tables import to_csv
from emix.results.groups import Group
from emix.results.manifest import Manifest
from emix.results.spelling import tidy
from emix.schema import check_name
from emix.training.folder import RunFolder

POLICIES_NAME = "policies"
INDEX_NAME = "index.csv"


@dataclass(frozen=True)
class Chosen:
    group: Group
    seed: int
    score: float
    run: RunFolder
    place: Path  # within the folder of policies


def median_policies(manifest: Manifest, groups: Sequence[Group], question: str) -> list[Chosen]:
    """Of the runs with weights, choose the nearest to the median. A tie goes to the lower seed."""
    asked = [each for each in manifest.questions if each.name == question]
    if not asked:
        raise unknown_name("question", question, dict.fromkeys(each.name for each in manifest.questions))
    cells = {
        (each.backend, each.protocol, task, side)
        for each in asked
        for task in each.tasks
        for side in (each.algorithm, each.against)
    }
    by_name = {(g.scope.backend, g.scope.protocol, g.task, g.algorithm): g for g in groups if g.runs}
    candidates: dict[Path, list[Chosen]] = {}
    for entry in manifest.runs:
        cell = entry.backend, entry.protocol, entry.task, entry.algorithm
        group = by_name.get((*cell[:2], tidy("task", entry.task), tidy("algorithm", entry.algorithm)))
        if cell in cells and group and entry.status == "finished" and _has_weights(RunFolder(entry.folder)):
            scores = dict(zip((run.seed for run in group.runs), group.scores, strict=True))
            place = Path(check_name(entry.task), check_name(entry.algorithm.replace(":", ".")))
            found = Chosen(group, entry.seed, scores[entry.seed], RunFolder(entry.folder), place)
            candidates.setdefault(place, []).append(found)
    return [min(found, key=lambda each: (_from_median(each), each.seed)) for found in candidates.values()]


def write_policies(chosen: Sequence[Chosen], publication: Path) -> None:
    """Each becomes a run folder without metrics, which `emix replay` and `load_policy` open."""
    for each in chosen:
        for path in (each.run.config_file, each.run.weights_file, each.run.done_file):
            with replacing(publication / POLICIES_NAME / each.place / path.name) as scratch:
                scratch.write_bytes(path.read_bytes())
    rows = [
        {
            "folder": each.place.as_posix(),
            "backend": each.group.scope.backend,
            "seed": each.seed,
            "metric": each.group.metric,
            "score": round(each.score, 4),
            "median": round(np.median(each.group.scores), 4),
            "seeds": len(each.group.runs),
        }
        for each in chosen
    ]
    write_text(publication / POLICIES_NAME / INDEX_NAME, to_csv(pd.DataFrame(rows)))


def shipped_weights(publication: Path) -> dict[str, Path]:
    """Return the files of weights by their SHA-256."""
    folders = map(RunFolder, (publication / POLICIES_NAME).glob("*/*"))
    return {run.weights_sha256(): run.weights_file for run in folders if run.weights_file.is_file()}


def _has_weights(run: RunFolder) -> bool:
    return run.weights_file.is_file() and not run.fault_in_weights(run.finished()[1])


def _from_median(each: Chosen) -> float:
    # Rounded, so that the two middle seeds of an even number tie.
    return round(abs(each.score - float(np.median(each.group.scores))), 9)
