import gc
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, echo

from emix.built_in import BUILT_IN
from emix.cli.start import lasting_objects
from emix.errors import EmixError

if TYPE_CHECKING:
    from emix.runs.folder import RunFolder
    from emix.runs.record import RunConfig

ALGORITHM_HELP = f"{', '.join(BUILT_IN)}, or module:Class."


def command(
    algorithm: Annotated[str, Argument(help=ALGORITHM_HELP)],
    task: Annotated[
        str,
        Argument(
            help="A SMAC map or a map file, an SMACv2 scenario, predator_prey_<n>, stag_hunt, "
            "pettingzoo:MODULE or gym:PACKAGE:ID."
        ),
    ],
    seed: int = 1,
    protocol: Annotated[str, Option(help="fast or paper.")] = "fast",
    steps: Annotated[
        int | None, Option(help="Training steps. By default, the protocol's for the task.")
    ] = None,
    backend: Annotated[str, Option(help="sim, or sc2 for the real game.")] = "sim",
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a setting, or with task.KEY the task."),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The run folder. By default, where a study would put it.")
    ] = None,
    wait: Annotated[bool, Option("--wait", help="Wait for another process that has the folder.")] = False,
    tensorboard: Annotated[bool, Option("--tensorboard", help="Log to TensorBoard as well.")] = False,
    checkpoint_seconds: Annotated[float, Option(help="Time between checkpoints.")] = 60,
    digest: Annotated[str, Option(hidden=True, help="What the study's plan expects of the run.")] = "",
    other_seeds: Annotated[
        list[int] | None,
        Option("--other-seed", hidden=True, help="Another seed of the study, to train first."),
    ] = None,
    conditions: Annotated[str, Option(hidden=True, help="The study's, to evaluate each run under.")] = "",
) -> None:
    """Train one run. The same command resumes it."""
    if not checkpoint_seconds >= 0:
        raise EmixError(f"--checkpoint-seconds should be 0 or more, not {checkpoint_seconds}.")
    with lasting_objects():
        from emix.cli.assignments import parse_assignments
        from emix.runs.folder import RunFolder
        from emix.runs.reader import state_of
        from emix.runs.record import Failure
        from emix.schema import write_record
        from emix.training.config import resolve_run

        config = resolve_run(
            algorithm,
            task,
            seed=seed,
            protocol=protocol,
            backend=backend,
            steps=steps,
            overrides=parse_assignments(assignments or []),
            begun=RunFolder(out).config() if out and out.is_dir() else None,
        )

        from emix.training.identity import run_digest, run_path

        import_module("emix.training.run")

    if not run_digest(config).startswith(digest):
        raise EmixError("The code or settings changed after the study was planned. Start the study again.")
    for other in (config.model_copy(update={"seed": seed}) for seed in other_seeds or []):
        folder = RunFolder(run_path(other))
        # Each has a job of its own, which tries again and reports a failure.
        with suppress(EmixError):
            if not (folder.done() or folder.has_diverged() or folder.is_running()):
                _train(other, folder, False, tensorboard, checkpoint_seconds)
                _evaluate(folder, task, conditions)
        gc.collect()  # frees its replay buffer
    # Last, so that a failure of its own stops no other seed.
    folder = RunFolder(out or run_path(config))
    if digest and folder.has_diverged():  # to a study that is a result, and no failed job
        echo(state_of(folder.path).reason)
        return
    try:
        _train(config, folder, wait, tensorboard, checkpoint_seconds)
    except EmixError as error:
        if digest and folder.has_diverged():
            echo(error)
            return
        # A study learns what became of a job from its folder, even of one that is refused before it trains.
        if digest and not folder.failure_file.exists():
            write_record(folder.failure_file, Failure(reason=str(error)))
        raise
    _evaluate(folder, task, conditions)


def _evaluate(folder: "RunFolder", task: str, conditions: str) -> None:
    """This spares the run's own job of evaluation a start, which takes longer than its work."""
    if conditions:
        from emix.training.evaluation import conditions_in, evaluate_run

        with suppress(EmixError):  # that job reports it
            evaluate_run(folder.path, task, conditions_in(conditions))


def _train(
    config: "RunConfig", folder: "RunFolder", wait: bool, tensorboard: bool, checkpoint_seconds: float
) -> None:
    from emix.runs.record import why_untrained
    from emix.training.monitors import ConsoleMonitor, Monitor, TensorBoardMonitor, describe_score
    from emix.training.run import train

    monitors: list[Monitor] = [ConsoleMonitor()]
    if board := TensorBoardMonitor(folder.tensorboard) if tensorboard else None:
        monitors.append(board)
    done = train(config, folder, wait=wait, checkpoint_seconds=checkpoint_seconds, monitors=monitors)
    if board:
        board.catch_up(folder)
    if reason := why_untrained(config.settings, done.episodes, done.steps):
        echo(f"Warning: no report will score this run. {reason}", err=True)
    echo(
        f"{config.algorithm} on {config.task.name} ({config.task.source}, {config.protocol} protocol): "
        f"{describe_score(folder.metrics())} "
        f"after {done.steps:,} steps and {done.cpu_seconds:.0f} CPU-seconds.\n{folder.path}"
    )
