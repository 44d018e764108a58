"""What makes two runs the same run: the same configuration, trained by the same code."""

import ast
import hashlib
import inspect
import json
import sys
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from emix.envs.tasks import FAMILY_MODULES
from emix.sources import PACKAGE_ROOT, meaning, module_file, with_imports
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
        theirs = _with_neighbours(module.__name__)
    return (set(with_imports(starts)) - BYSTANDERS) | theirs


@cache
def _code_digest(algorithm: str, family: str) -> str:
    parts = sorted(map(meaning, training_files(algorithm, family)))
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:16]


def _with_neighbours(name: str) -> set[Path]:
    """Return a user's module, and those that it imports from its own package or from beside it."""
    first = Path(inspect.getfile(sys.modules[name])).resolve()
    root = first.parents[name.count(".") + (first.name == "__init__.py")]
    installed = root.name in ("site-packages", "dist-packages")
    found: set[Path] = set()
    waiting = [first]
    while waiting:
        path = waiting.pop()
        if path in found:
            continue
        found.add(path)
        for imported in _imports_anywhere(path, ".".join(path.parent.relative_to(root).parts)):
            top = imported.split(".")[0]
            if top != "emix" and (top == name.split(".")[0] or not installed):
                waiting += filter(None, [module_file(imported, root)])
    return found


def _imports_anywhere(path: Path, package: str) -> list[str]:
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names += [module, *(f"{module}.{alias.name}" for alias in node.names)]
    return names
