"""Run percent-format notebooks with papermill, and keep what a reader should see."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from html import escape
from pathlib import Path

import jupytext
import papermill
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_core.utils import run_sync
from markdown_it import MarkdownIt
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode

import emix
from emix.errors import EmixError

KERNEL = "emix-report"
# Seconds. The default of 4 is too short for a page of hundreds of figures on a busy machine.
PATIENCE = 600
MAX_SOCKET_PATH = 100  # bytes; the system's limit is 104 or 108

Runner = Callable[[Path, Mapping[str, str]], str]


@contextmanager
def notebook_runner(scratch: Path) -> Iterator[Runner]:
    """Yield a function from a notebook and its parameters to HTML.

    All notebooks run in one kernel, because importing the plotting stack costs more than most pages do.
    """
    manager = _kernel_manager(scratch)
    # The same emix as this process, and none of the user's IPython start-up files or working directory.
    search_path = [str(Path(emix.__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
        "IPYTHONDIR": str(scratch / "ipython"),
        "MPLBACKEND": "svg",
        "OPENBLAS_NUM_THREADS": "1",
    }

    def run(source: Path, parameters: Mapping[str, str]) -> str:
        notebook = scratch / f"{source.stem}.ipynb"
        jupytext.write(jupytext.read(source, fmt="py:percent"), notebook)
        executed = papermill.execute_notebook(
            str(notebook),
            None,
            dict(parameters),
            kernel_name=KERNEL,
            language="python",
            progress_bar=False,
            km=manager,
            start_timeout=PATIENCE,
            iopub_timeout=PATIENCE,
        )
        return notebook_html(executed)

    run_sync(manager.start_kernel)(cwd=str(scratch), env=environment, stdout=subprocess.DEVNULL)
    try:
        yield run
    except DeadKernelError:
        raise EmixError(
            "The report's kernel was killed, perhaps for lack of memory. Nothing was written."
        ) from None
    finally:
        run_sync(manager.shutdown_kernel)(now=True)


def notebook_html(notebook: NotebookNode) -> str:
    """Return the narrative and the displayed outputs, without the code."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(markdown.render(cell.source))
        for output in cell.get("outputs", []):
            if data := output.get("data"):
                parts.append(data.get("text/html") or f"<pre>{escape(data.get('text/plain', ''))}</pre>")
    return "\n".join(parts)


def _kernel_manager(scratch: Path) -> AsyncKernelManager:
    """A kernel of this interpreter, whatever kernels the user has installed."""
    argv = [sys.executable, "-Xfrozen_modules=off", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    argv += ["--HistoryManager.enabled=False", "--log-level=ERROR"]
    spec = scratch / "kernels" / KERNEL / "kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": argv, "display_name": KERNEL, "language": "python"}))
    # Sockets in a private folder cannot clash with another report's, as ports can.
    socket = scratch / "k"
    private = os.name == "posix" and len(os.fsencode(socket)) < MAX_SOCKET_PATH
    return AsyncKernelManager(
        kernel_name=KERNEL,
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[str(spec.parents[1])]),
        connection_file=str(scratch / "connection.json"),
        **({"transport": "ipc", "ip": str(socket)} if private else {}),
    )
