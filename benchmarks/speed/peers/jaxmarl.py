"""Talk to a script that runs in the user's JAX interpreter, by one line of JSON each way."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from benchmarks.speed.peers.errors import PeerError, blaming

# The script also inherits this process's affinity, which is what holds it to one core.
ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "JAX_ENABLE_COMPILATION_CACHE": "false",
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
    "WANDB_MODE": "disabled",
}


class Script:
    def __init__(self, process: subprocess.Popen[str], log: IO[str]) -> None:
        self.process, self.log = process, log

    def send(self, message: object) -> None:
        with suppress(BrokenPipeError):  # `receive` says why it ended
            print(json.dumps(message), file=self.process.stdin, flush=True)

    def receive(self) -> dict[str, Any]:
        for line in self.process.stdout or ():
            if line.startswith('{"'):  # jaxmarl prints notices when it is imported
                return json.loads(line)
        status = self.process.wait()
        self.log.seek(0)
        last = "".join(self.log.read().strip().splitlines()[-1:])
        raise PeerError(f"JaxMARL ended with status {status}: {last[:300]}")


@contextmanager
def jax_script(python: Path | None, name: str, *arguments: object) -> Iterator[Script]:
    if python is None:
        raise PeerError("JaxMARL was not given (--jaxmarl-python).")
    # -I: neither our packages nor the files beside the script may shadow the interpreter's own.
    command = [str(python), "-I", str(Path(__file__).with_name(name)), *map(str, arguments)]
    with tempfile.TemporaryFile("w+") as log:
        with blaming("JaxMARL"):
            pipe, env = subprocess.PIPE, os.environ | ENVIRONMENT
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=log, env=env, text=True)
        with suppress(BrokenPipeError), process:
            try:
                yield Script(process, log)
            finally:
                process.kill()
