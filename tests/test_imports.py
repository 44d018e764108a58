"""Imports run one way, as docs/architecture.md lays them out."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
ROWS = re.findall(r"^\| `emix/(\w+)`.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
LAYERS = [package for package, _ in ROWS]


def imported_by(package):
    found = set()
    for path in (ROOT / "emix" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                found.update(re.findall(r"\bemix\.(\w+)", " ".join(prefix + a.name for a in node.names)))
    return found & set(LAYERS) - {package}


def test_every_package_has_its_row():
    assert set(LAYERS) == {path.parent.name for path in ROOT.glob("emix/*/__init__.py")}


@pytest.mark.parametrize(("package", "listed"), ROWS)
def test_a_package_imports_those_that_its_row_lists_and_they_stand_above_it(package, listed):
    above = set(LAYERS[: LAYERS.index(package)])
    allowed = above if "all above" in listed else set(re.findall(r"\w+", listed))
    assert imported_by(package) <= allowed <= above
