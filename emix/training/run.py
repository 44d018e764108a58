"""Bring a run folder to its finished state, from whatever state it is in."""

import shutil
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from typing import Literal

from emix.envs.versions import is_earlier
from emix.errors import EmixError
from emix.runs.folder import RunFolder
from emix.runs.record import Done, Failure, RunConfig, differences
from emix.schema import parse, write_record
from emix.training.algorithms import load_algorithm
from emix.training.earlier import recorded_version, refuse_earlier_simulator
from emix.training.identity import code_digest
from emix.training.loop import DivergedError
from emix.training.memory import require_memory
from emix.training.monitors import Monitor, say
from emix.training.process import reproducible_arithmetic, require_device
from emix.training.resumable import ResumableRun
from emix.training.trained import open_env

CHECKPOINT_SECONDS = 60.0


def train(
    config: RunConfig,
    folder: RunFolder,
    *,
    wait: bool = False,
    checkpoint_seconds: float = CHECKPOINT_SECONDS,
    monitors: Sequence[Monitor] = (),
) -> Done:
    _require_same_run(config, folder)
    if done := folder.done():
        say("This run has already finished.")
        if is_earlier(done.env_version):
            say(f"Warning: its simulator was {done.env_version}. To train in this one, use another --out.")
        elif done.versions.get("code") != code_digest(config):
            say("Warning: its code has changed since. To train with the new code, use another --out.")
        return done
    with ExitStack() as stack:
        # All that can be refused is refused before the folder is made.
        require_device(config.settings["device"])
        require_memory(config)
        settings = parse(load_algorithm(config.algorithm).settings_class, config.settings, folder.config_file)
        env = stack.enter_context(
            closing(open_env(config.task, max(settings.parallel_episodes, settings.test_episodes)))
        )

        stack.enter_context(folder.locked(wait))
        _require_same_run(config, folder)  # another process may have had the folder meanwhile
        if done := folder.done():
            say("Another process has finished this run.")
            return done
        done = folder.spare_done() if folder.weights_file.exists() and folder.metrics_file.exists() else None
        if not done:
            write_record(folder.config_file, config)
            folder.failure_file.unlink(missing_ok=True)
            shutil.rmtree(folder.evaluations, ignore_errors=True)  # of weights that are to be replaced
            for monitor in monitors:
                stack.callback(monitor.close)
            stack.enter_context(reproducible_arithmetic(settings.device))
            run = None
            try:
                run = ResumableRun(config, folder, env, monitors)
                run.resume()
                done = run.train(checkpoint_seconds)
            except Exception as error:
                _leave_failure(folder, run, error)
                raise
            write_record(folder.spare_done_file, done)

        shutil.rmtree(folder.checkpoints, ignore_errors=True)
        for leftover in (folder.progress_file, *folder.path.glob(".*.partial")):
            leftover.unlink(missing_ok=True)
        write_record(folder.done_file, done)
        folder.lock_file.unlink(missing_ok=True)
        return done


def _require_same_run(config: RunConfig, folder: RunFolder) -> None:
    if folder.path.exists() and not folder.path.is_dir():
        raise EmixError(f"{folder.path} is a file. --out needs a folder.")
    stored = folder.config()
    if stored:
        old = stored.model_dump(mode="json", exclude={"format"})
        # A setting newer than the folder counts as it would have by default.
        if stored.algorithm == config.algorithm:
            fields = load_algorithm(config.algorithm).settings_class.model_fields
            old["settings"] = {name: fields[name].default for name in config.settings} | old["settings"]
        new = config.model_dump(mode="json", exclude={"format"})
        if is_earlier(version := recorded_version(folder)):
            if not (folder.done() or folder.spare_done()):
                refuse_earlier_simulator(folder.path, version, "", "resume it")
            # Its units and rules are that simulator's, and nothing that the user asked for.
            for record in (old, new):
                record["task"]["definition"] = {"env_args": record["task"]["definition"].get("env_args")}
        changed = list(differences(old, new))
        if changed:
            shown = "; ".join(changed[:6]) + ("; and more" if len(changed) > 6 else "")
            raise EmixError(
                f"{folder.path} holds another run: {shown}. Repeat its settings, or use another --out."
            )
    elif taken := [path.name for path in folder.outputs if path.exists()]:
        raise EmixError(f"{folder.path} holds {taken[0]} but no config.json. Use another --out, or empty it.")
    else:
        folder.failure()  # a study's refused job leaves one, but another tool's must not be replaced


def _leave_failure(folder: RunFolder, run: ResumableRun | None, error: Exception) -> None:
    reason = str(error) if isinstance(error, EmixError | OSError) else f"{type(error).__name__}: {error}"
    with suppress(OSError):  # the disk may be what failed
        step = run.trainer.history.step if run else 0
        status: Literal["diverged", "failed"] = "diverged" if isinstance(error, DivergedError) else "failed"
        write_record(folder.failure_file, Failure(status=status, step=step, reason=reason[:2000]))
        if run and run.rows_written:
            run.report()
