"""What a run was made with."""

import platform

import llvmlite.binding
import numba
import numpy as np
import torch

from emix import __version__
from emix.git import commit_of
from emix.runs.record import RunConfig
from emix.sources import PACKAGE_ROOT
from emix.training.identity import code_digest


def versions(config: RunConfig) -> dict[str, str]:
    """Return all that can change a run's bytes when its configuration is the same."""
    processor = llvmlite.binding.get_host_cpu_name()
    if config.settings["device"] == "cuda":
        processor += f" with {torch.cuda.get_device_name()}"
    return {
        "emix": __version__,
        "code": code_digest(config),
        "python": platform.python_version(),
        "torch": str(torch.__version__),
        "numpy": np.__version__,
        "numba": numba.__version__,
        "blas": torch.__config__.show().partition("BLAS_INFO=")[2].partition(",")[0],
        "platform": f"{platform.system()} {platform.machine()}",
        "processor": processor,
    }


def commit() -> str:
    """Return the commit of this checkout of emix, or "" if it is an installed copy."""
    return commit_of(PACKAGE_ROOT) if (PACKAGE_ROOT / ".git").exists() else ""
