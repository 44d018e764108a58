"""Arrays and a JSON note in one safetensors file, with a checksum. Loading one never executes code."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from emix.errors import EmixError
from emix.files import replacing
from emix.schema import check_format

CHECKPOINT_FORMAT = 1


class DamagedFileError(EmixError):
    pass


def write_arrays(path: Path, arrays: Mapping[str, np.ndarray], note: Mapping[str, Any] | None = None) -> None:
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    note = dict(note or {})
    # One key only: safetensors writes several in no fixed order, and equal weights should be equal files.
    header = {
        "emix": json.dumps({"format": CHECKPOINT_FORMAT, "crc32": _checksum(arrays, note), "note": note})
    }
    with replacing(path) as scratch:
        scratch.write_bytes(save(arrays, header))


def read_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads(file.metadata()["emix"])
            check_format(dict(header), CHECKPOINT_FORMAT, path)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["crc32"] == _checksum(arrays, header["note"]):
            return arrays, header["note"]
    except EmixError:
        raise
    except FileNotFoundError:
        raise DamagedFileError(f"{path} is missing.") from None
    except (SafetensorError, ValueError, KeyError, TypeError, AttributeError, RecursionError):
        pass
    raise DamagedFileError(f"{path} is truncated or corrupt.")


def _checksum(arrays: Mapping[str, np.ndarray], note: Mapping[str, Any]) -> int:
    checksum = zlib.crc32(json.dumps(note).encode())
    for name, array in sorted(arrays.items()):
        checksum = zlib.crc32(f"{name}{array.dtype}{array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.reshape(-1).view(np.uint8).data, checksum)
    return checksum
