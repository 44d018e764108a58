import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture
def game_folder(tmp_path, monkeypatch):
    """An install of 4.10 whose program is the stand-in."""
    folder = tmp_path / "StarCraftII"
    program = folder / "Versions" / "Base75689" / "SC2_x64"
    program.parent.mkdir(parents=True)
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" "{HERE / "stand_in_game.py"}" "$@"\n')
    program.chmod(0o755)
    (folder / "Maps" / "SMAC_Maps").mkdir(parents=True)
    (folder / "Maps" / "SMAC_Maps" / "3m.SC2Map").write_text("placeholder")
    monkeypatch.setenv("SC2PATH", str(folder))
    return folder


@pytest.fixture
def stand_in_smac(tmp_path, monkeypatch):
    package = tmp_path / "packages" / "smac"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(HERE / "stand_in_smac.py", package / "env.py")
    monkeypatch.setenv("PYTHONPATH", str(package.parent))
    return package


@pytest.fixture
def real_smac():
    if missing := [name for name in ("smac", "pysc2", "websockets") if not find_spec(name)]:
        pytest.skip(f"needs {', '.join(missing)}; see docs/starcraft.md")


@pytest.fixture(params=["stand_in_smac", "real_smac"])
def game(request, game_folder):
    request.getfixturevalue(request.param)
    return game_folder
