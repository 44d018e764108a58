"""One call of Snakemake on a study: what the rules in workflow/ need to know."""

import math
import shlex
import sys
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path

from emix.envs.sc2.install import require_game, require_packages
from emix.errors import EmixError, unknown_name
from emix.files import write_text
from emix.sources import PACKAGE_ROOT
from emix.study.manifest import planned_manifest, with_outcomes
from emix.study.outcome import outcome_of
from emix.study.plan import plan_study
from emix.study.runs import STUDIES, PlannedRun
from emix.study.status import Status, costs_of
from emix.tables.manifest import MANIFEST_NAME, read_manifest
from emix.training.algorithms import ALGORITHMS
from emix.training.identity import RUNS, code_digest
from emix.training.memory import memory_present, require_memory
from emix.training.process import require_device

CONFIG_KEYS = ("study", "partial")
SCRATCH = Path(".snakemake", "emix")
EMIX = shlex.join([sys.executable, "-m", "emix"])
# On a cluster a job shares its allocation with two Snakemake processes, which have imported torch.
CLUSTER_BYTES = 1_000_000_000
TIME_MARGIN = 2.0
START_MINUTES = 10  # covers compiling the kernels
# Allowances for StarCraft II. They are guesses: it has not been run here.
GAME_BYTES = 2_000_000_000
GAME_SECONDS_PER_STEP = 0.02


class Session:
    def __init__(self, config: Mapping[str, object]) -> None:
        """`config` is what followed Snakemake's --config."""
        for key in config:
            if key not in CONFIG_KEYS:
                raise unknown_name("--config key", key, CONFIG_KEYS)
        partial = str(config.get("partial", False)).lower()
        if partial not in ("true", "false"):
            raise EmixError(f"--config partial should be true or false, not {partial[:40]!r}.")
        self.partial = partial == "true"
        self.plan = plan_study(str(config["study"]) if "study" in config else None)
        self.costs = costs_of(self.plan)
        self.unfinished = {
            run.folder: run for run in self.plan.jobs if not (run.folder / "done.json").exists()
        }
        #: The runs that the table waits for. A partial study waits for none that is still to train.
        self.runs = {
            run.folder.relative_to(RUNS).as_posix(): run
            for run in self.plan.jobs
            if not (self.partial and run.folder in self.unfinished)
        }
        self.to_train = [] if self.partial else list(self.unfinished.values())
        self.plan_file = SCRATCH / self.plan.study / "plan.json"
        # A later call, even a dry run, rewrites plan_file. This copy stays as this call made it.
        self.own_plan_file = self.plan_file
        self.manifest_file = STUDIES / self.plan.study / MANIFEST_NAME
        self.fidelity_file = SCRATCH / self.plan.study / "fidelity.txt"

    def status(self) -> Status:
        return Status.read(self.plan, self.costs)

    def edited_since(self) -> list[str]:
        """Name the algorithms with finished runs whose source has changed under the same version."""
        edited = {}
        for run in self.plan.jobs:
            done = None if run.folder in self.unfinished else outcome_of(run.folder).done
            if done and done.versions.get("code") not in (None, code_digest(run.config)):
                edited[run.config.algorithm] = True
        return list(edited)

    def write_triggers(self) -> None:
        """Snakemake goes by the times of files, so what params.yaml decides is put into files."""
        manifest = planned_manifest(self.plan)
        if self.partial and self.unfinished:
            manifest = with_outcomes(manifest)
        text = manifest.model_dump_json()
        self.own_plan_file = self.plan_file.with_stem(f"plan-{sha256(text.encode()).hexdigest()[:12]}")
        _write_if_changed(self.own_plan_file, text)
        _write_if_changed(self.plan_file, text)
        _write_if_changed(self.fidelity_file, shlex.join(self.fidelity_arguments()))

    def require_game(self, use_conda: bool) -> None:
        tasks = {
            run.config.task.name: run.config.task for run in self.to_train if run.config.backend == "sc2"
        }
        if not tasks:
            return
        for version in {task.definition.get("game_version") for task in tasks.values()}:
            require_game(tasks, version)
        if use_conda:
            _link_package()
            return
        try:
            require_packages()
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

    def memory_mb(self, run: PlannedRun, attempt: int, on_cluster: bool) -> int:
        size = self.costs[run.folder].memory_bytes
        if not on_cluster:  # a run whose upper bound is more than the machine has gets all of it
            return min(size, memory_present()) >> 20
        size += CLUSTER_BYTES + GAME_BYTES * (run.config.backend == "sc2")
        return (size + size * (attempt - 1) // 2) >> 20

    def minutes(self, run: PlannedRun, attempt: int) -> int:
        seconds = self.costs[run.folder].cpu_seconds
        if run.config.backend == "sc2":
            seconds += GAME_SECONDS_PER_STEP * int(str(run.config.settings["steps"]))
        return math.ceil((START_MINUTES + TIME_MARGIN * seconds / 60) * (attempt + 1) / 2)

    def measures_fidelity(self) -> bool:
        return any(run.config.task.family == "battle" for run in self.plan.jobs)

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
            if (
                task.name in first
                or task.runs_user_code
                or task.backend != "sim"
                or run.base not in ALGORITHMS
            ):
                continue
            if run.folder in self.unfinished or outcome_of(run.folder).done:
                first[task.name] = run
        return first

    def unusable_runs(self) -> list[str]:
        """Describe the runs that Snakemake takes as made, but that the table could not use."""
        if self.partial or not self.manifest_file.exists():
            return []
        made = {run.folder.as_posix() for run in self.plan.jobs if run.folder not in self.unfinished}
        entries = read_manifest(self.manifest_file).runs
        return [entry.reason for entry in entries if entry.status == "failed" and entry.folder in made]


def emix_command(in_game_environment: bool) -> str:
    if in_game_environment:
        return f"PYTHONPATH={shlex.quote(str((SCRATCH / 'package').resolve()))} python -m emix"
    return EMIX


def _link_package() -> None:
    """Offer emix to the game's environment, without the packages that are installed beside it."""
    (SCRATCH / "package").mkdir(parents=True, exist_ok=True)
    for name in ("emix", "baselines"):
        link = SCRATCH / "package" / name
        if link.resolve() != PACKAGE_ROOT / name:
            link.unlink(missing_ok=True)
            link.symlink_to(PACKAGE_ROOT / name)


def _write_if_changed(path: Path, text: str) -> None:
    if not path.exists() or path.read_bytes() != text.encode():
        write_text(path, text)
