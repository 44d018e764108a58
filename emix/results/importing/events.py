"""Read TensorBoard's event files, through its own library."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from emix.errors import EmixError
from emix.results.importing.logged_run import LoggedRun
from emix.results.spelling import is_known_metric, tidy

# A file that begins before this share of the last one's steps began afresh, and did not resume.
RESUMED_FROM = 0.1


def is_event_file(path: Path) -> bool:
    return ".tfevents" in path.name


def run_folder_of(file: Path) -> Path:
    """`add_scalars`, which MAPPO's code uses, writes each tag to TAG/TAG/ within the run's folder."""
    folder = file.parent
    return folder.parents[1] if folder.name == folder.parent.name and len(folder.parents) > 1 else folder


def read_events(folder: Path, files: Sequence[Path], notes: list[str]) -> LoggedRun:
    """Join one run's files, whose names give their order. As in TensorBoard, a later one prevails."""
    curves: dict[str, dict[int, float]] = {}
    for file in sorted(files, key=lambda file: file.name):
        own: dict[str, dict[int, float]] = {}
        for tag, step, value in _scalars(file):
            name = tag.removeprefix("ray/tune/")
            own.setdefault(tidy("metric", name if is_known_metric(name) else tag), {})[step] = value
        if not own:
            notes.append(f"Passed over: {file} holds no scalars, or is damaged.")
        for metric, curve in own.items():
            earlier, start = curves.get(metric, {}), min(curve)
            if metric.startswith("test/") and len(earlier) > 1 and start < RESUMED_FROM * max(earlier):
                raise EmixError(
                    f"{folder} holds several runs: {file.name} begins afresh. Give each a folder."
                )
            curves[metric] = {step: value for step, value in earlier.items() if step < start} | curve
    return LoggedRun(str(folder), {}, curves)


def _scalars(file: Path) -> Iterator[tuple[str, int, float]]:
    try:
        from google.protobuf.message import DecodeError
        from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
        from tensorboard.util.tensor_util import make_ndarray
    except ImportError:
        raise EmixError(
            f"{file} needs TensorBoard to read. Install it with: pip install tensorboard"
        ) from None
    try:
        # An absolute path cannot be taken for an address.
        for event in EventFileLoader(str(file.absolute())).Load():
            for entry in event.summary.value if event.step >= 0 else ():
                array = make_ndarray(entry.tensor) if entry.HasField("tensor") else None
                # Through its text, so that the 0.3 of single precision stays 0.3.
                if array is not None and array.dtype.kind == "f" and not array.ndim and np.isfinite(array):
                    yield entry.tag, event.step, float(str(array))
    except (DecodeError, MemoryError, OverflowError):
        raise EmixError(f"{file} is a damaged event file.") from None
