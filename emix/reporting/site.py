"""What `emix report` does: choose the pages, run their notebooks, and write them as one folder."""

import os
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from rich.console import Console
from rich.progress import track

from emix.compare.papers import Paper, papers
from emix.envs.versions import is_earlier, todays
from emix.errors import EmixError
from emix.reporting.layout import page_files
from emix.reporting.markup import slug
from emix.reporting.notebooks import kernel, read_notebook, restate_parameters
from emix.reporting.output import check_folder, write_folder
from emix.reporting.provenance import provenance
from emix.reporting.report import Report, open_report
from emix.resources import project_file
from emix.results.groups import by_scope, scored
from emix.results.names import DEFAULT_BASELINE, PROTOCOL_NOTES, label_of

# The notebook in reports/, and the page's name in the menu.
ALWAYS = {
    "index": "Answers",
    "success": "Success rates",
    "significance": "U statistics",
    "aggregates": "Across tasks",
    "fidelity": "Fidelity",
    "runs": "Runs",
}


class MenuEntry(NamedTuple):
    title: str
    notebook: Path
    section: str = ""  # the paper that it belongs to


def build_report(
    tables: Sequence[Path],
    out: Path,
    *,
    baseline: str = DEFAULT_BASELINE,
    fidelity: Path | None = None,
    replays: Path | None = None,
    at_step: int | None = None,
    notebooks: Sequence[Path] = (),
) -> None:
    check_folder(out, [f"{page}.html" for page in ALWAYS])
    report = open_report(tables, baseline, fidelity, replays, at_step)
    menu = menu_of(report.results.papers, notebooks, bool(report.results.conditions))
    check_folder(out, [f"{page}.{ending}" for page in menu for ending in ("html", "ipynb")])
    options = {"baseline": baseline, "fidelity": fidelity, "replays": replays, "at_step": at_step}
    given = [("out", out), *options.items(), *(("notebook", path) for path in notebooks)]
    words = [word for key, v in given if v is not None for word in (f"--{key.replace('_', '-')}", v)]
    command = shlex.join(map(str, ["emix", "report", *tables, *words]))
    if len(tables) == len(report.results.manifests) == 1 and (baseline, at_step) == (DEFAULT_BASELINE, None):
        command = report.results.manifests[0].command or command

    def parameters(place: Callable[[Path], str]) -> dict[str, object]:
        placed = {key: place(value) if isinstance(value, Path) else value for key, value in options.items()}
        return {"paths": list(map(place, tables)), "options": placed}

    executed = _executed(menu, notebooks, parameters(lambda path: str(path.absolute())))
    # Jupyter runs a notebook in its own folder, and a report should not name this machine's.
    portable = parameters(lambda path: os.path.relpath(path.resolve(), out.resolve()))
    for notebook in executed.values():
        restate_parameters(notebook, portable)
    write_folder(out, lay_out(report, menu, executed, command))


def menu_of(
    tested: Iterable[Paper], notebooks: Iterable[Path] = (), has_conditions: bool = False
) -> dict[str, MenuEntry]:
    pages = list(ALWAYS.items())
    pages[2:2] = [("robustness", "Robustness")] * has_conditions
    menu = {page: MenuEntry(title, project_file(f"reports/{page}.py")) for page, title in pages}
    for paper in tested:
        for page, title in ({"verdicts": "Verdicts"} | paper.pages).items():
            menu.setdefault(page, MenuEntry(title, project_file(f"reports/{page}.py"), paper.title))
    for path in notebooks:
        read_notebook(path)
        if (page := slug(path.stem)) in menu:
            raise EmixError(f"The report already has a page called {page}. Rename the notebook {path}.")
        menu[page] = MenuEntry(path.stem.replace("_", " "), path)
    return menu


def lay_out(
    report: Report, menu: Mapping[str, MenuEntry], executed: Mapping[str, NotebookNode], command: str
) -> dict[str, bytes]:
    scopes = list(by_scope(scored(report.groups) or report.groups))
    protocols = {scope.protocol for scope in scopes}
    frame = {
        "menu": menu,
        "studies": [manifest.study for manifest in report.results.manifests],
        "scopes": scopes,
        "protocols": {name: text for name, text in PROTOCOL_NOTES.items() if name in protocols},
        "readings": {
            label_of(name): text
            for paper in papers()
            for name, text in paper.readings.items()
            if any(group.base == name for group in report.groups)
        },
        "scored": sum(len(group.finished) for group in report.results.groups),
        "absent": sum(len(group.unscored) for group in report.results.groups),
        "diverged": sum(len(group.diverged) for group in report.results.groups),
        "earlier_simulators": {
            old: todays(old)
            for old in sorted({group.env_version for group in report.groups})
            if is_earlier(old)
        },
        "provenance": provenance(report.results, command),
    }
    files: dict[str, bytes] = {}
    for page, notebook in executed.items():
        files |= page_files(page, notebook, frame)
    return files


def _executed(
    menu: Mapping[str, MenuEntry], own: Sequence[Path], parameters: Mapping[str, object]
) -> dict[str, NotebookNode]:
    executed = {}
    # A user's notebook runs first, being the likeliest to fail, and alone.
    for page in (page for page, entry in menu.items() if entry.notebook in own):
        with kernel(own_code=True) as run:
            executed[page] = run(menu[page].notebook, parameters)
    # Ours share a kernel, because importing the plotting stack costs more than most pages do.
    console, ours = Console(stderr=True), [page for page in menu if page not in executed]
    with kernel() as run:
        for page in track(
            ours, "Rendering", console=console, transient=True, disable=not console.is_terminal
        ):
            executed[page] = run(menu[page].notebook, parameters)
    return executed
