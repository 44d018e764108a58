"""What makes two runs the same run: the same configuration, trained by the same code."""

import hashlib
import inspect
import json
import sys
from functools import cache
from pathlib import Path

from emix.envs.tasks import FAMILY_MODULES
from emix.sources import PACKAGE_ROOT, meaning, module_file, with_imports, with_own_imports
from emix.training.algorithms import ALGORITHMS, load_algorithm
from emix.training.record import RunConfig

RUNS = Path("results", "runs")
PACKAGE = PACKAGE_ROOT / "emix"
# These find, check and store things. No edit to them can change what a given configuration learns.
BYSTANDERS = {
    PACKAGE / f"{name}.py" for name in ("__init__", "errors", "files", "schema", "sources", "envs/tasks")
}


def run_digest(config: RunConfig) -> str:
    text = json.dumps(config.model_dump(mode="json"), sort_keys=True) + code_digest(config)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def run_path(config: RunConfig) -> Path:
    """Return the run's folder, which is the same in every study that asks for it."""
    algorithm = config.algorithm.replace(":", ".")
    return RUNS / config.task.name / algorithm / f"seed{config.seed}-{run_digest(config)}"


def code_digest(config: RunConfig) -> str:
    return _code_digest(config.algorithm, config.task.family)


def training_files(algorithm: str, family: str) -> set[Path]:
    """Return the source files of the loop, of the algorithm and of the task's environment."""
    learner = load_algorithm(algorithm)
    module = sys.modules[learner.__module__]
    used = [*learner.__mro__, *vars(module).values()]
    owners = {thing.__module__ for thing in used if inspect.isclass(thing) or inspect.isfunction(thing)}
    ours = [module_file(name) for name in owners if name.split(".")[0] in ("emix", "baselines")]

    environment = module_file(FAMILY_MODULES[family])
    assert environment
    starts = [PACKAGE / "training" / "loop.py", environment, *filter(None, ours)]
    if environment.name == "task.py":  # the family has the folder to itself
        starts += environment.parent.rglob("*.py")
    theirs: set[Path] = set()
    if algorithm not in ALGORITHMS:
        starts += (PACKAGE / "learning").rglob("*.py")
        theirs = set(with_own_imports(Path(inspect.getfile(module)).resolve(), module.__name__))
    return (set(with_imports(starts)) - BYSTANDERS) | theirs


@cache
def _code_digest(algorithm: str, family: str) -> str:
    parts = sorted(map(meaning, training_files(algorithm, family)))
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]
