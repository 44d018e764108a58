import sys

import pytest

from emix.cli import main


@pytest.fixture
def emix_command(monkeypatch, capsys):
    """Run the command line in this process, and return its exit status and all that it said."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["emix", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        said = "".join(capsys.readouterr())
        code = stop.value.code
        return (1, said + code) if isinstance(code, str) else (code or 0, said)

    return run
