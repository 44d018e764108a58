"""One call of Snakemake on a study: what the rules in workflow/ need to know."""

import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from emix.envs.sc2.install import require_game, require_packages
from emix.errors import EmixError, unknown_name
from emix.results.manifest import FIDELITY_NAME, MANIFEST_NAME, read_manifest
from emix.sources import PACKAGE_ROOT
from emix.study.cost import Cost, estimate
from emix.study.manifest import TABLE_NAME, plan_digest
from emix.study.offers import offers
from emix.study.plan import plan_study
from emix.study.run_state import state_of
from emix.study.runs import PLAN_STAMP, REPORTS, STUDIES, PlannedRun
from emix.study.sharing import Sharing
from emix.study.status import Status, costs_of
from emix.training.algorithms import ALGORITHMS
from emix.training.folder import RunFolder
from emix.training.identity import RUNS, code_digest
from emix.training.memory import require_memory
from emix.training.monitors import log_to_tensorboard
from emix.training.process import require_device

if TYPE_CHECKING:
    from emix.study.following import Follower

CONFIG_KEYS = ("study", "partial", "tensorboard", "gpu_model")
SCRATCH = Path(".snakemake", "emix")
EMIX = shlex.join([sys.executable, "-m", "emix"])
PRIORITIES_A_PART = 1_000_000


class Session:
    def __init__(self, config: Mapping[str, object], is_main: bool = True) -> None:
        """`config` is what followed Snakemake's --config. A cluster's job is not the main process."""
        for key in config:
            if key not in CONFIG_KEYS:
                raise unknown_name("--config key", key, CONFIG_KEYS)
        self.partial, self.tensorboard = _switch(config, "partial"), _switch(config, "tensorboard")
        self.gpu_model = str(config["gpu_model"]) if "gpu_model" in config else None
        self.plan = plan_study(str(config["study"]) if "study" in config else None)
        last_to_first = list(dict.fromkeys(run.part for run in self.plan.jobs))[::-1]
        # Taken before the questions add their runs, which so come after every part.
        self._rank = {run.folder: 1 + last_to_first.index(run.part) for run in self.plan.jobs}
        self.digest, self.out = plan_digest(self.plan), STUDIES / self.plan.study
        # A checkpoint's output only tells this call to read the runs again, so no other call may find it.
        self.looks = SCRATCH / "looks" / uuid4().hex
        self.follower: Follower | None = None
        self._awaited: dict[tuple[int, int], list[str]] = {}
        if self.plan.questions and is_main:
            from emix.study import following  # it brings pandas and SciPy

            self.follower = following.Follower(self.plan).advance()
            self.plan = self.follower.plan
        self.costs = costs_of(self.plan)
        self.unfinished = {run.folder: run for run in self.plan.jobs if run.is_to_train}
        #: The runs that the table waits for. A partial study waits for none that is still to train.
        self.runs = {
            _name(run): run for run in self.plan.jobs if not (self.partial and run.folder in self.unfinished)
        }
        self.to_train = [] if self.partial else list(self.unfinished.values())
        self.sharing = Sharing()
        self.sharing.add(self.to_train if is_main else [], self.costs)

    @property
    def plan_stamp(self) -> Path:
        lacking = [_digest(map(str, self.unfinished))] if self.partial and self.unfinished else []
        return self.out / "-".join([PLAN_STAMP + self.digest, *lacking])

    @property
    def fidelity_stamp(self) -> Path:
        return self.out / f".fidelity-{_digest(self.fidelity_arguments())}"

    def run_named(self, name: str) -> PlannedRun:
        """Find a run by its folder, among those planned and those that a question may add."""
        if name not in self.runs and (found := re.fullmatch(r"(.+)/seed([0-9]{1,10})-\w+", name)):
            kinds = (kind for kind in self.plan.kinds.values() if _name(kind).startswith(f"{found[1]}/"))
            seeded = (kind.with_seed(int(found[2])) for kind in kinds)
            self.runs |= {_name(run): run for run in seeded if _name(run) == name}
        if name not in self.runs:
            raise EmixError(
                f"The study {self.plan.study} has no run {name}. Have params.yaml or the code changed?"
            )
        return self.runs[name]

    def cost_of(self, run: PlannedRun) -> Cost:
        return self.costs.get(run.folder) or estimate(run.config)

    def priority_of(self, run: PlannedRun) -> int:
        """Part by part, to be read as each ends. Within one the longest first, so that no core idles."""
        if self.sharing.is_carried(run):
            return 0
        seconds = self.cost_of(run).cpu_seconds * (1 + len(self.sharing.other_seeds(run)))
        return self._rank.get(run.folder, 0) * PRIORITIES_A_PART + min(1 + round(seconds), PRIORITIES_A_PART)

    def open_questions(self) -> list[int]:
        """Return the places in the plan of the questions that may add runs in this call."""
        progress = self.follower.progress if self.follower and not self.partial else {}
        return [number for number, each in progress.items() if each.is_waiting]

    def next_look(self, question: int) -> int | None:
        """Read the runs again. Return the look that the question waits for, which is 0 for its search."""
        assert self.follower
        plan = self.follower.advance().plan
        # In this order, since another thread prints the plan's progress.
        self.costs = costs_of(plan)
        self.plan, progress = plan, self.follower.progress[question]
        self.runs |= {_name(run): run for run in plan.jobs}
        self.sharing.add(plan.jobs, self.costs)
        look = progress.look.number if progress.look else 0
        self._awaited.setdefault((question, look), done_files(self.follower.awaited_by(question)))
        return look if progress.is_waiting else None

    def awaited(self, question: int, look: int) -> list[str]:
        return self._awaited[question, look]

    def added_by(self, question: int) -> list[str]:
        assert self.follower
        return done_files(self.follower.runs_of(question))

    def status(self) -> Status:
        return Status.read(self.plan, self.costs)

    def progress(self, at_once: int = 1, *, is_training: bool = False) -> str:
        """In training, runs are read only at looks, so the answer of any other question would be outdated."""
        questions = self.follower.lines(with_looks_only=is_training) if self.follower else []
        return "\n    ".join([self.status().line(at_once), *questions])

    @property
    def look_priority(self) -> int:
        """Above every run, or a look would wait for a core until the last part had ended."""
        return (2 + max(self._rank.values(), default=0)) * PRIORITIES_A_PART

    def finish(self) -> None:
        shutil.rmtree(self.looks, ignore_errors=True)
        if self.follower:
            self.plan = self.follower.advance().plan
            self.costs = costs_of(self.plan)
        if self.tensorboard:  # for the runs that had finished before
            log_to_tensorboard(RunFolder(run.folder) for run in self.plan.jobs)

    def report_arguments(self) -> list[str]:
        return [str(self.out / TABLE_NAME), "--out", str(REPORTS / self.plan.study)]

    def report_the_finished(self) -> bool:
        """Snakemake runs no rule whose input has failed, so these two are then called directly.

        Replays and the study's own notebooks are left out, since one of them may be what failed.
        """
        fidelity = ["--fidelity", str(self.out / FIDELITY_NAME)] if self.fidelity_stamp.exists() else []
        commands = ["collect", self.plan.study], ["report", *self.report_arguments(), *fidelity]
        return all(subprocess.run([*shlex.split(EMIX), *words]).returncode == 0 for words in commands)

    def edited_since(self) -> list[str]:
        """Name the algorithms with finished runs whose source has changed under the same version."""
        edited = {}
        for run in self.plan.jobs:
            done = None if run.folder in self.unfinished else state_of(run.folder).done
            if done and done.versions.get("code") not in (None, code_digest(run.config)):
                edited[run.config.algorithm] = True
        return list(edited)

    def offers(self) -> list[str]:
        return offers(self.plan.study, self.to_train) if self.to_train else []

    def require_game(self, use_conda: bool) -> None:
        tasks = {
            run.config.task.name: run.config.task for run in self.to_train if run.config.backend == "sc2"
        }
        if not tasks:
            return
        for version in {task.definition.get("game_version") for task in tasks.values()}:
            require_game(tasks, version)
        if use_conda:
            return
        try:
            require_packages(tasks)
        except EmixError as error:
            raise EmixError(
                f"{error}\nOr add --use-conda, and Snakemake builds an environment with it."
            ) from None

    def require_machine(self) -> None:
        """Refuse runs that this machine cannot hold. On a cluster, that is the scheduler's part."""
        for device in {run.config.settings["device"] for run in self.to_train}:
            require_device(device)
        if self.to_train:
            largest = max(self.to_train, key=lambda run: self.costs[run.folder].memory_bytes)
            try:
                require_memory(largest.config)
            except EmixError as error:
                raise EmixError(f"{largest.title}: {error}") from None

    def measures_fidelity(self) -> bool:
        return any(run.config.task.family in ("battle", "smacv2") for run in self.plan.jobs)

    def fidelity_arguments(self) -> list[str]:
        options = self.plan.fidelity
        arguments = ["--episodes", str(options.episodes)] if options.episodes else []
        return arguments + [word for name in options.maps or [] for word in ("--maps", name)]

    def replayed(self) -> dict[str, PlannedRun]:
        """Return each task's first run of a built-in algorithm. It is not chosen for how well it did.

        A replay that fails would hold up the report, and a user's algorithm may have an agent of its own.
        """
        first: dict[str, PlannedRun] = {}
        for run in self.runs.values():
            task = run.config.task
            can_be_drawn = task.backend == "sim" and not task.runs_user_code and run.base in ALGORITHMS
            if can_be_drawn and task.name not in first and (run.folder in self.unfinished or _can_play(run)):
                first[task.name] = run
        return first

    def unusable_runs(self, status: str = "failed") -> list[str]:
        """Describe the runs that Snakemake takes as made, but that the table could not use."""
        if self.partial or not self.plan_stamp.exists():
            return []
        entries = read_manifest(self.out / MANIFEST_NAME).runs
        made = [
            entry for entry in entries if entry.status == status and Path(entry.folder, "done.json").exists()
        ]
        return [f"{run.algorithm} on {run.task}, seed {run.seed} is not scored. {run.reason}" for run in made]


def emix_command(in_game_environment: bool) -> str:
    if in_game_environment:
        return f"PYTHONPATH={shlex.quote(str((SCRATCH / 'package').resolve()))} python -m emix"
    return EMIX


def link_package() -> None:
    """Offer emix to the game's environment, without the packages that are installed beside it."""
    (SCRATCH / "package").mkdir(parents=True, exist_ok=True)
    for name in ("emix", "baselines"):
        link = SCRATCH / "package" / name
        if link.resolve() != PACKAGE_ROOT / name:
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE_ROOT / name)


def done_files(runs: Iterable[PlannedRun]) -> list[str]:
    return [f"{run.folder}/done.json" for run in runs if not run.diverged_elsewhere]


def _can_play(run: PlannedRun) -> bool:
    done = state_of(run.folder).done
    return done is not None and not RunFolder(run.folder).fault_in_weights(done)


def _name(run: PlannedRun) -> str:
    return run.folder.relative_to(RUNS).as_posix()


def _digest(words: Iterable[str]) -> str:
    return sha256(shlex.join(words).encode()).hexdigest()[:12]


def _switch(config: Mapping[str, object], key: str) -> bool:
    text = str(config.get(key, False)).lower()
    if text not in ("true", "false"):
        raise EmixError(f"--config {key} should be true or false, not {text[:40]!r}.")
    return text == "true"
