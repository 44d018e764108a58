import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from emix import doctor
from emix.envs.sc2.install import REQUIREMENTS, require_game, require_packages
from emix.envs.tasks import find_task
from emix.errors import EmixError

ROOT = Path(__file__).parents[2]


def test_a_task_is_defined_without_the_game_and_never_falls_back(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    task = find_task("2s3z", "sc2")
    assert (task.spec().obs_size, task.spec().state_size, task.definition["max_reward"]) == (80, 120, 1020)
    with pytest.raises(EmixError, match=r"not installed.*SC2PATH"):
        task.open(1)


def test_the_newest_build_is_played_unless_another_is_asked_for(game_folder):
    with pytest.raises(EmixError, match=r"holds StarCraft II 4\.10, but not 4\.6\.2"):
        require_game(["3m"], "4.6.2")
    shutil.copytree(game_folder / "Versions" / "Base75689", game_folder / "Versions" / "Base69232")
    assert (require_game(["3m"]), require_game(["3m"], "4.6.2")) == ("4.10", "4.6.2")
    with pytest.raises(EmixError, match=r"Did you mean '4\.6\.2'"):
        find_task("3m", "sc2", {"game_version": "4.6.2.69232"})


def test_each_missing_piece_is_named(game_folder):
    with pytest.raises(EmixError, match=r"no map file for 2s3z\. .*SMAC_Maps"):
        require_game(["3m", "2s3z"])
    program = game_folder / "Versions" / "Base75689" / "SC2_x64"
    program.chmod(0o644)
    with pytest.raises(EmixError, match="chmod"):
        require_game(["3m"])
    program.unlink()
    with pytest.raises(EmixError, match="SC2_x64 is missing"):
        require_game(["3m"])


def test_the_other_smac_is_recognised(game_folder, stand_in_smac):
    require_packages()
    (stand_in_smac / "env.py").unlink()
    with pytest.raises(EmixError, match="unrelated optimiser"):
        require_packages()


@pytest.mark.parametrize("seconds", ["soon", "0", "nan"])
def test_a_bad_timeout_is_refused(game_folder, stand_in_smac, monkeypatch, seconds):
    monkeypatch.setenv("EMIX_SC2_TIMEOUT", seconds)
    with pytest.raises(EmixError, match="EMIX_SC2_TIMEOUT"):
        find_task("3m", "sc2").open(1)


def test_the_optional_environment_agrees_with_the_main_one():
    def pins(path):
        *conda, pip = yaml.safe_load(path.read_text())["dependencies"]
        return {line.split("=")[0]: line for line in conda + pip["pip"]}

    main, optional = pins(ROOT / "environment.yml"), pins(ROOT / "workflow" / "envs" / "sc2.yaml")
    assert set(REQUIREMENTS.values()) <= set(optional)
    assert {"pytorch-cpu", "numba", "numpy"} <= main.keys() & optional.keys()
    assert all(main[name] == optional[name] for name in main.keys() & optional.keys())


def test_doctor_requires_the_game_only_for_its_backend(
    game_folder, stand_in_smac, stand_in_smacv2, tmp_path, monkeypatch
):
    def failures(backend, *tasks):
        findings = doctor.examine(backend, tmp_path, tasks)
        return [found.subject for found in findings if found.required and not found.ok]

    monkeypatch.setattr(doctor, "MIN_FREE_BYTES", 0)
    assert (failures("sim"), failures("sc2")) == ([], ["maps"])
    assert failures("sc2", "zerg_5_vs_5") == []
    (stand_in_smacv2 / "env.py").unlink()
    (game_folder / "Maps" / "SMAC_Maps" / "32x32_flat.SC2Map").unlink()
    assert failures("sc2", "3m", "zerg_5_vs_5") == ["maps", "smacv2", "smacv2 map"]
    with pytest.raises(EmixError, match=r"needs the smacv2 package.*oxwhirl/smacv2\.git"):
        require_packages(["3m", "zerg_5_vs_5"])
    monkeypatch.setattr(doctor, "MIN_FREE_BYTES", 1 << 60)
    monkeypatch.setattr(doctor, "CORE_PACKAGES", ("numpy", "not-installed"))
    assert failures("sim") == ["packages", "disk"]


@pytest.mark.slow
def test_doctor_fails_and_says_how_to_get_the_game(tmp_path, monkeypatch):
    monkeypatch.setenv("SC2PATH", str(tmp_path))
    done = subprocess.run(
        [sys.executable, "-m", "emix", "doctor", "--backend", "sc2"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "s2client-proto" in done.stdout
    assert "game, maps" in done.stderr
