"""The workflow and notebooks have one source, at the top of the repository. A wheel carries them inside."""

from pathlib import Path


def project_file(relative: str) -> Path:
    package = Path(__file__).resolve().parent
    installed = package / "_project"
    return (installed if installed.is_dir() else package.parent) / relative
