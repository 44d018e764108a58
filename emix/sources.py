"""Find the source files that a module depends on, without importing it."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE_ROOT = Path(__file__).resolve().parent.parent


def module_file(module: str, root: Path = PACKAGE_ROOT) -> Path | None:
    base = root.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


def with_imports(files: Iterable[Path]) -> list[Path]:
    """Return `files` and every file of this project that they import at top level, directly or not."""
    found: set[Path] = set()
    waiting = [path.resolve() for path in files]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += _imported_files(path)
    return sorted(found)


def imported_names(path: Path) -> Iterator[str]:
    """Yield the dotted names that `path` imports at top level, be they modules or their members."""
    for node in ast.parse(path.read_bytes()).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def meaning(path: Path) -> str:
    """Hash a file without its comments, docstrings and layout, so that editing those retrains nothing."""
    return _meaning(path.read_bytes())


@cache
def _meaning(source: bytes) -> str:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):  # a compiled module
        return hashlib.sha256(source).hexdigest()
    for node in ast.walk(tree):
        if (
            isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
            and ast.get_docstring(node) is not None
        ):
            del node.body[0]
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()


@cache
def _imported_files(path: Path) -> list[Path]:
    ours = [name for name in imported_names(path) if name.split(".")[0] in ("emix", "baselines")]
    return [file for file in map(module_file, ours) if file]
