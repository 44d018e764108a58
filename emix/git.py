"""Which commit a folder holds."""

import subprocess
from contextlib import suppress
from pathlib import Path


def commit_of(folder: Path) -> str:
    """Return the commit, marked if there are uncommitted edits, or "" if git cannot tell."""
    command = ["git", "describe", "--always", "--dirty", "--exclude=*", "--abbrev=12"]
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=10).stdout.strip()
    return ""
