import sys

import pytest

from emix.cli import main


@pytest.fixture
def emix_streams(monkeypatch, capsys):
    """Run the command line in this process, and return its exit status or message, stdout and stderr."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["emix", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def emix_command(emix_streams):
    """The same, returning the exit status and all that it said."""

    def run(*arguments):
        code, out, err = emix_streams(*arguments)
        return (1, out + err + code) if isinstance(code, str) else (code or 0, out + err)

    return run
