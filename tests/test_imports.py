"""Imports run one way, as docs/architecture.md lays them out."""

import ast
import re
from pathlib import Path

import pytest

from emix.reporting.site import ALWAYS

ROOT = Path(__file__).parents[1]
ROWS = re.findall(
    r"^\| `emix/(\w+)(?:\.py)?`.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE
)
LAYERS = [package for package, _ in ROWS]
PAPERS = {path.parent.name for path in ROOT.glob("emix/*/paper.yaml")}


def imported_by(package):
    found = set()
    for path in (*ROOT.glob(f"emix/{package}.py"), *ROOT.glob(f"emix/{package}/**/*.py")):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                found.update(re.findall(r"\bemix\.(\w+)", " ".join(prefix + a.name for a in node.names)))
    return found & {*LAYERS, *PAPERS} - {package}


def test_every_package_has_its_row():
    assert {*LAYERS, *PAPERS} == {"api", *(path.parent.name for path in ROOT.glob("emix/*/__init__.py"))}


@pytest.mark.parametrize(("package", "listed"), ROWS)
def test_a_package_imports_those_that_its_row_lists_and_they_stand_above_it(package, listed):
    above = set(LAYERS[: LAYERS.index(package)])
    allowed = above if "all above" in listed else set(re.findall(r"\w+", listed))
    assert imported_by(package) <= allowed <= above


def test_nothing_generic_imports_a_paper():
    generic = {*LAYERS, *(path.stem for path in ROOT.glob("emix/*.py"))} - PAPERS
    assert "paper" in PAPERS and {name for name in generic if imported_by(name) & PAPERS} == set()
    for page in (*ALWAYS, "verdicts"):
        assert "emix.paper" not in (ROOT / "reports" / f"{page}.py").read_text()
