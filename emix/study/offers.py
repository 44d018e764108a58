"""The runs that publications could give a study. Every start of Snakemake asks, so this imports little."""

import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from emix.errors import EmixError
from emix.results.manifest import MANIFEST_NAME, RunEntry, read_manifest
from emix.study.runs import PUBLISHED, PlannedRun
from emix.training.record import DIVERGED
from emix.wording import counted


def offers(study: str, runs: Iterable[PlannedRun]) -> list[str]:
    """Say which of the project's publications could spare the training of some of these runs."""
    to_train, lines = {run.folder.as_posix() for run in runs if not run.is_begun}, []
    for manifest in sorted(PUBLISHED.glob(f"*/{MANIFEST_NAME}")):
        with suppress(EmixError):  # a damaged publication should not hold up a study
            if found := to_train & ended_runs(manifest.parent).keys():
                command = shlex.join(["emix", "restore", str(manifest.parent), "--study", study])
                lines.append(f"`{command}` would spare the training of {counted(len(found), 'run')}.")
    return lines


def ended_runs(publication: Path) -> dict[str, RunEntry]:
    """A run that diverged has ended too: it counts against its algorithm."""
    entries = read_manifest(publication / MANIFEST_NAME).runs
    return {run.folder: run for run in entries if run.status == "finished" or DIVERGED in run.reason}
