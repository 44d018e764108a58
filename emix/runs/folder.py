"""A run folder: its files, and the lock that gives it to one process."""

import fcntl
import hashlib
import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from emix.errors import EmixError
from emix.files import read_text, write_text
from emix.results.run import Row
from emix.runs.record import Done, Failure, Progress, RunConfig
from emix.schema import RecordT, read_record

HEADER = "step,metric,value"
MAX_METRICS_BYTES = 512 << 20
# `is_running` holds the lock for an instant, which must not turn a trainer away.
LOCK_PATIENCE_SECONDS = 1.0


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self.config_file = self.path / "config.json"
        self.metrics_file = self.path / "metrics.csv"
        self.weights_file = self.path / "weights.safetensors"
        self.done_file = self.path / "done.json"
        # Snakemake deletes done.json if it was asked for by name and the job is in doubt.
        self.spare_done_file = self.path / ".done.json"
        self.progress_file = self.path / "progress.json"
        self.failure_file = self.path / "failed.json"
        self.checkpoints = self.path / "checkpoints"
        self.policies = self.path / "policies"
        self.evaluations = self.path / "conditions"
        self.tensorboard = self.path / "tensorboard"
        self.restored_file = self.path / "restored.txt"  # marks a run that was taken from a publication
        self.lock_file = self.path / ".lock"
        #: What training replaces or removes, and so must not be someone else's.
        self.outputs = (
            self.metrics_file,
            self.weights_file,
            self.done_file,
            self.progress_file,
            self.checkpoints,
            self.policies,
            self.evaluations,
            self.tensorboard,
        )

    def policy_file(self, step: int) -> Path:
        return self.policies / f"step-{step}.safetensors"

    def config(self) -> RunConfig | None:
        return _read(self.config_file, RunConfig)

    def done(self) -> Done | None:
        return _read(self.done_file, Done)

    def spare_done(self) -> Done | None:
        return _read(self.spare_done_file, Done)

    def failure(self) -> Failure | None:
        return _read(self.failure_file, Failure)

    def progress(self) -> Progress | None:
        return _read(self.progress_file, Progress)

    def finished(self) -> tuple[RunConfig, Done]:
        config = self.config()
        if not config:
            raise EmixError(f"{self.path} is not a run folder: it has no config.json.")
        done = self.done()
        if not done:
            raise EmixError(f"The run in {self.path} has not finished. Repeat its command to resume it.")
        return config, done

    def has_diverged(self) -> bool:
        with suppress(EmixError):
            return (
                not self.done_file.exists()
                and (failure := self.failure()) is not None
                and failure.status == "diverged"
            )
        return False

    def can_play(self) -> bool:
        with suppress(EmixError):
            return (
                (done := self.done()) is not None
                and self.weights_file.is_file()
                and not self.fault_in_weights(done)
            )
        return False

    def has_scores_only(self) -> bool:
        return self.restored_file.exists() and not self.weights_file.exists()

    def metrics(self, finished: bool = False) -> list[Row]:
        """Return the rows so far. Until the run has `finished`, a last line that is cut short is left out."""
        if not self.metrics_file.exists() or not self.metrics_file.stat().st_size:
            return []
        header, *lines = read_text(self.metrics_file, MAX_METRICS_BYTES).split("\n")
        if lines and header.strip() != HEADER:
            raise EmixError(f"{self.metrics_file} should begin with the line {HEADER}.")
        whole = lines if finished else lines[:-1]
        return [self._parse_row(line, number) for number, line in enumerate(whole, 2) if line.strip()]

    def whole_metrics(self, steps: int) -> list[Row]:
        """Return a finished run's rows, which must reach its last evaluation and hold all of that."""
        rows = self.metrics(finished=True)
        tested = {metric for _, metric, _ in rows if metric.startswith("test/")}
        if (
            not rows
            or rows[-1][0] < steps
            or tested - {metric for step, metric, _ in rows if step == rows[-1][0]}
        ):
            raise EmixError(f"{self.metrics_file} is damaged: it ends before the run's last step.")
        return rows

    def weights_sha256(self) -> str:
        with self.weights_file.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    def fault_in_weights(self, done: Done) -> str:
        """Say how the weights differ from those that the run ended with, if its record can tell."""
        if not done.weights_sha256:
            return ""
        if not self.weights_file.is_file():
            return f"{self.weights_file} is missing."
        if self.weights_sha256() != done.weights_sha256:
            return f"{self.weights_file} is damaged or replaced: its SHA-256 is not the one in done.json."
        return ""

    def write_metrics(self, rows: Iterable[Row]) -> None:
        write_text(self.metrics_file, f"{HEADER}\n{_format_rows(rows)}")

    def append_metrics(self, rows: Iterable[Row]) -> None:
        try:
            with self.metrics_file.open("a", encoding="utf-8") as file:
                file.write(_format_rows(rows))
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.metrics_file)) from error

    @contextmanager
    def locked(self, wait: bool = False) -> Iterator[None]:
        """Hold the folder. The system frees the lock when its holder dies, so it is never stale."""
        self.path.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + (math.inf if wait else LOCK_PATIENCE_SECONDS)
        with self.lock_file.open("a") as lock:
            while True:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                except BlockingIOError:
                    if time.monotonic() > deadline:
                        raise EmixError(
                            f"Another process is training in {self.path}. Stop it, or add --wait."
                        ) from None
                    time.sleep(0.2)
            yield

    def is_running(self) -> bool:
        try:
            with self.lock_file.open() as lock:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def _parse_row(self, line: str, number: int) -> Row:
        with suppress(ValueError):
            step, metric, value = line.split(",")
            if 0 <= int(step) < 2**63 and math.isfinite(float(value)):
                return int(step), metric, float(value)
        raise EmixError(f"{self.metrics_file}, line {number}: {line[:80]!r} is not {HEADER}.")


def _read(path: Path, model: type[RecordT]) -> RecordT | None:
    try:
        return read_record(model, path)
    except EmixError:
        if path.exists():
            raise
        return None


def _format_rows(rows: Iterable[Row]) -> str:
    return "".join(f"{step},{metric},{value:.8g}\n" for step, metric, value in rows)
