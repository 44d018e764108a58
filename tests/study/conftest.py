import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    """A study's paths are relative, and no test may touch the project's own results."""
    monkeypatch.chdir(tmp_path)
