"""Check that the packages, the game and the maps are there, and say how to get what is not."""

import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from emix.envs.sc2.process import WORKER_COMMAND, worker_environment
from emix.envs.sc2.versions import version_of
from emix.envs.smacv2.names import is_smacv2
from emix.errors import EmixError

REQUIREMENTS = {
    "smac": "git+https://github.com/oxwhirl/smac.git@d6aab33f76abc3849c50463a8592a84f59a5ef84",
    "smacv2": "git+https://github.com/oxwhirl/smacv2.git@577ab5a2cff2391f8df582da5731ea9cd6adf3c6",
}
SMACV2_MAP = "32x32_flat.SC2Map"  # of every scenario
OLDEST_BUILD = 55958  # the first with an API
_DOWNLOAD = (
    "Download a Linux build from https://github.com/Blizzard/s2client-proto#downloads, accept its licence "
    "by unpacking it, and set SC2PATH to the unpacked folder."
)


def require_packages(task_names: Iterable[str] = ()) -> None:
    """Check for the packages that play these tasks, and by default for SMAC's."""
    for package in sorted({"smacv2" if is_smacv2(name) else "smac" for name in task_names} or {"smac"}):
        _require_package(package)


def _require_package(package: str) -> None:
    """Import it as a run would, in a process of its own."""
    trial = subprocess.run(
        [*WORKER_COMMAND, package], env=worker_environment(), capture_output=True, text=True
    )
    if trial.returncode == 0:
        return
    cause = (trial.stderr.strip().splitlines() or [f"exit code {trial.returncode}"])[-1]
    fix = f"Install it with: pip install {REQUIREMENTS[package]} pysc2==4.0.0 protobuf==3.20.3"
    if "smac.env" in cause:
        fix = (
            f"The smac on PyPI is an unrelated optimiser: pip uninstall smac. Ours is another package. {fix}"
        )
    elif "enum" in trial.stderr:
        fix = "pysc2 brings in enum34, which hides Python's own enum here: pip uninstall enum34"
    raise EmixError(f"The backend sc2 needs the {package} package, which cannot be imported ({cause}). {fix}")


def game_folder() -> Path:
    return Path(os.environ.get("SC2PATH", "~/StarCraftII")).expanduser()


def require_game(map_names: Iterable[str], version: str | None = None) -> str:
    """Return the version that would be played: the one asked for, or else the newest installed."""
    folder = game_folder()
    matches = (re.fullmatch(r"Base([0-9]+)", path.name) for path in (folder / "Versions").glob("Base*"))
    builds = sorted(int(match[1]) for match in matches if match and int(match[1]) >= OLDEST_BUILD)
    if not builds:
        raise EmixError(f"StarCraft II is not installed: {folder} has no Versions/Base* folder. {_DOWNLOAD}")
    installed = {version_of(build): build for build in builds}
    version = version or version_of(builds[-1])
    if version not in installed:
        raise EmixError(f"{folder} holds StarCraft II {', '.join(installed)}, but not {version}. {_DOWNLOAD}")
    program = folder / "Versions" / f"Base{installed[version]}" / "SC2_x64"
    if not program.is_file():
        raise EmixError(f"The StarCraft II program {program} is missing. {_DOWNLOAD}")
    if not os.access(program, os.X_OK):
        raise EmixError(f"The StarCraft II program may not be run. Allow it with: chmod +x '{program}'")
    require_maps(map_names)
    return version


def require_maps(map_names: Iterable[str]) -> None:
    maps = game_folder() / "Maps" / "SMAC_Maps"
    names = set(map_names)
    scenarios = set(filter(is_smacv2, names))
    if scenarios and not (maps / SMACV2_MAP).is_file():
        raise EmixError(
            f"{maps} lacks SMACv2's map. Clone https://github.com/oxwhirl/smacv2 and copy its file "
            f"smacv2/env/starcraft2/maps/SMAC_Maps/{SMACV2_MAP} into that folder."
        )
    missing = sorted(name for name in names - scenarios if not (maps / f"{name}.SC2Map").is_file())
    if missing:
        listed = ", ".join(missing[:5]) + (f" and {len(missing) - 5} more" if len(missing) > 5 else "")
        raise EmixError(
            f"{maps} has no map file for {listed}. Clone https://github.com/oxwhirl/smac and copy its folder "
            f"smac/env/starcraft2/maps/SMAC_Maps into {maps.parent}."
        )
