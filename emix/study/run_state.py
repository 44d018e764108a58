"""What has become of a run so far, read from its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from emix.errors import EmixError
from emix.study.runs import log_of
from emix.training.folder import RunFolder
from emix.training.record import Done, Progress

Stage = Literal["done", "running", "failed", "waiting"]


@dataclass(frozen=True)
class RunState:
    stage: Stage
    reason: str = ""
    done: Done | None = None
    progress: Progress | None = None

    @property
    def share_done(self) -> float:
        if self.done:
            return 1.0
        return self.progress.step / self.progress.steps if self.progress else 0.0

    @property
    def wall_seconds(self) -> float:
        record = self.done or self.progress
        return record.wall_seconds if record else 0.0


def state_of(path: Path) -> RunState:
    folder = RunFolder(path)
    try:
        # done.json is read last, so a run that finishes meanwhile is not taken for a stopped one.
        running, progress, failure, done = (
            folder.is_running(),
            folder.progress(),
            folder.failure(),
            folder.done(),
        )
    except EmixError as error:
        return RunState("failed", damaged(path, error))
    if done:
        return RunState("done", done=done)
    reached = f" at step {progress.step:,} of {progress.steps:,}" if progress else ""
    if running:
        return RunState("running", f"Still training{reached}.", progress=progress)
    if reason := failure.reason if failure else _refusal(path):
        return RunState("failed", reason, progress=progress)
    return RunState("waiting", f"Stopped{reached}." if progress else "Not started.", progress=progress)


def damaged(path: Path, error: EmixError) -> str:
    return f"{error} Delete {path} to train the run again."


def _refusal(path: Path) -> str:
    """A job that is refused before it trains, as for want of a GPU, says so only in its log."""
    try:
        with log_of(path).open(encoding="utf-8", errors="replace") as log:
            return next(
                (line.removeprefix("Error: ").strip() for line in log if line.startswith("Error: ")), ""
            )
    except OSError:
        return ""
