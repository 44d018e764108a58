"""Start a game, talk to it within a time limit, and make sure that it dies with its run."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

from emix.envs.protocol import EpisodeLostError
from emix.envs.sc2 import worker

WORKER_COMMAND = [sys.executable, "-P", worker.__file__]
OUTPUT_BYTES_SHOWN = 600
# Waits for the end of its input, which comes when the run closes it or dies, by kill -9 too.
_GUARD = 'trap "" HUP INT TERM; read -r _; kill -s KILL -- "-$1"; rm -rf -- "$2"'


def worker_environment() -> dict[str, str]:
    no_proxy = ",".join(filter(None, [os.environ.get("no_proxy", os.environ.get("NO_PROXY")), "127.0.0.1"]))
    # With the pure Python protobuf, pysc2 loads whichever release is installed.
    return {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python", **os.environ, "no_proxy": no_proxy}


class GameProcess:
    """A worker and the game that it launches, in a process group of their own that a guard watches over."""

    def __init__(self, package: str, arguments: dict[str, Any], max_reward: float) -> None:
        scratch = tempfile.mkdtemp(prefix="emix-sc2-")
        self._output = Path(scratch, "output.txt")
        self._connection, theirs = Pipe()
        with theirs, self._output.open("wb") as output:
            self._worker = subprocess.Popen(
                [*WORKER_COMMAND, package, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env={**worker_environment(), "TMPDIR": scratch},
                start_new_session=True,
            )
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "emix-sc2-guard", str(self._worker.pid), scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with suppress(OSError):  # a worker that has already died is found out by the first request
            self._connection.send((arguments, max_reward))

    def request(self, message: list[int] | dict[str, Any], timeout: float) -> Any:
        """Step with a list, or reset with a dictionary. Return the outcome, observations, state and masks."""
        try:
            self._connection.send(message)
            answered = self._connection.poll(timeout)
            reply = self._connection.recv() if answered else f"no answer in {timeout:g} seconds"
        except (EOFError, OSError):
            reply = "the process that runs SMAC ended"
        if isinstance(reply, str):
            raise EpisodeLostError(reply)
        return reply

    def last_output(self) -> str:
        with suppress(OSError), self._output.open("rb") as output:
            output.seek(max(0, self._output.stat().st_size - OUTPUT_BYTES_SHOWN))
            return output.read().decode(errors="replace").strip()
        return ""

    def close(self) -> None:
        self._guard.communicate()
        self._connection.close()
        self._worker.kill()
        self._worker.wait()
