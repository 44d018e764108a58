"""The mark of a run folder that was filled from a publication, and so may lack its weights."""

from pathlib import Path

from emix.files import write_text
from emix.training.folder import RunFolder

MARK_NAME = "restored.txt"


def mark_restored(folder: RunFolder, publication: Path) -> None:
    write_text(folder.path / MARK_NAME, f"Not trained here, but restored from {publication}.\n")


def has_scores_only(folder: RunFolder) -> bool:
    return (folder.path / MARK_NAME).exists() and not folder.weights_file.exists()
