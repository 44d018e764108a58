"""Train a finished run again, and find the first place where the two differ."""

import tempfile
from collections.abc import Sequence

from emix.errors import EmixError
from emix.schema import parse
from emix.training import provenance
from emix.training.algorithms import ALGORITHMS, load_algorithm
from emix.training.folder import Row, RunFolder
from emix.training.loop import DivergedError
from emix.training.monitors import ConsoleMonitor, Monitor
from emix.training.record import Progress, differences
from emix.training.run import train
from emix.training.tensor_files import read_arrays
from emix.training.trained import require_trust


def verify(run: RunFolder, trust: bool = False) -> tuple[str, list[str]]:
    """Return the first mismatch, or "" if there is none, and what has changed around the run."""
    config, done = run.finished()
    require_trust(config.algorithm not in ALGORITHMS or config.task.runs_user_code, trust, run)
    if config.backend == "sc2":
        raise EmixError(
            "StarCraft II does not repeat an episode exactly, so only simulator runs can be verified."
        )
    settings = parse(load_algorithm(config.algorithm).settings_class, config.settings, run.config_file)
    config = config.model_copy(update={"settings": settings.model_dump(mode="json")})
    weights, _ = read_arrays(run.weights_file)
    changes = list(differences(done.versions, provenance.versions(config)))

    comparison = _Comparison(run.metrics())
    with tempfile.TemporaryDirectory() as scratch:
        again = RunFolder(scratch)
        try:
            train(config, again, checkpoint_seconds=float("inf"), monitors=[ConsoleMonitor(), comparison])
        except (_MismatchError, DivergedError) as error:
            return str(error), changes
        new_weights, _ = read_arrays(again.weights_file)
    if comparison.seen < len(comparison.expected):
        return f"metrics.csv has extra rows, from step {comparison.expected[comparison.seen][0]:,}.", changes
    for name in sorted({*weights, *new_weights}):
        if (
            name not in weights
            or name not in new_weights
            or weights[name].tobytes() != new_weights[name].tobytes()
        ):
            return f"the metrics are the same, but the weights {name} are not.", changes
    return "", changes


class _MismatchError(EmixError):
    pass


class _Comparison(Monitor):
    """Ends the retraining at the first row that differs."""

    def __init__(self, expected: list[Row]) -> None:
        self.expected = expected
        self.seen = 0

    def show(self, progress: Progress, rows: Sequence[Row]) -> None:
        for step, metric, value in rows:
            old = self.expected[self.seen] if self.seen < len(self.expected) else None
            if not old or old[:2] != (step, metric):
                raise _MismatchError(f"first at step {step:,}, where metrics.csv has no {metric}.")
            if old[2] != float(f"{value:.8g}"):
                raise _MismatchError(
                    f"first at step {step:,}, where {metric} was {old[2]:.8g} and is now {value:.8g}."
                )
            self.seen += 1
