"""What `emix report` does: summarise the tables, run the notebooks, and lay their output out as pages."""

import re
import shlex
import tempfile
from base64 import b64decode
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from rich.console import Console
from rich.progress import track

from emix.analysis.grouping import check_baseline, read_groups
from emix.analysis.names import DEFAULT_BASELINE, is_grid_task
from emix.analysis.notebooks import notebook_runner
from emix.analysis.output import DOWNLOADS, check_folder, write_folder
from emix.analysis.provenance import provenance
from emix.analysis.report import Report
from emix.analysis.results import Group, Scope
from emix.envs.battle.version import VERSION, is_earlier
from emix.errors import EmixError
from emix.fidelity.record import published_path, read_fidelity
from emix.files import read_text
from emix.resources import project_file
from emix.tables.manifest import FIDELITY_NAME, REPLAYS_NAME

# The notebook in reports/, and the page's name in the menu.
PAGES = {
    "index": "Verdicts",
    "success": "Success rates",
    "significance": "U statistics",
    "aggregates": "Across tasks",
    "beta": "β",
    "stress": "Stress tests",
    "ablations": "Ablations",
    "surprise": "Surprise",
    "theory": "Theory",
    "agreement": "Real game",
    "fidelity": "Fidelity",
    "departures": "Departures",
    "runs": "Runs",
}
MAX_REPLAY_BYTES = 32 << 20
EMBEDDED_DOWNLOAD = re.compile(r'<a download="([a-z0-9_-]+)\.(csv|tex|svg)" href="data:[^,"]+,([^"]*)">')


def build_report(
    tables: Sequence[Path],
    out: Path,
    *,
    baseline: str = DEFAULT_BASELINE,
    fidelity: Path | None = None,
    replays: Path | None = None,
) -> None:
    check_folder(out, [f"{page}.html" for page in PAGES])
    groups, manifests = read_groups(tables)
    # A table need not hold QMIX, but any other name was typed on purpose.
    if baseline != DEFAULT_BASELINE:
        check_baseline(baseline, groups)
    measurement = fidelity or _in_study_folder(tables, FIDELITY_NAME) or published_path()
    pages = _read_replays(replays or _in_study_folder(tables, REPLAYS_NAME), groups)
    report = Report(groups, baseline, manifests, _standings(groups, measurement), pages)
    if len(tables) == len(manifests) == 1 and manifests[0].command and baseline == DEFAULT_BASELINE:
        command = manifests[0].command
    else:
        options = {"--out": out, "--baseline": baseline, "--fidelity": fidelity, "--replays": replays}
        given = [str(word) for option in options.items() if option[1] for word in option]
        command = shlex.join(["emix", "report", *map(str, tables), *given])
    write_folder(out, lay_out(report, _run_notebooks(report, measurement), command))


def lay_out(report: Report, bodies: Mapping[str, str], command: str) -> dict[str, bytes]:
    """Return the report's files by name: each page in its frame, and what the pages offer to download."""
    templates = Environment(loader=PackageLoader("emix.analysis"), autoescape=True, undefined=StrictUndefined)
    frame = {
        "pages": PAGES,
        "studies": [manifest.study for manifest in report.manifests],
        "scopes": list(report.scopes),
        "scored": sum(len(group.runs) for group in report.groups),
        "absent": sum(len(group.absent) for group in report.groups),
        "simulator": VERSION,
        "earlier_simulators": sorted({group.version for group in report.groups if is_earlier(group.version)}),
        "provenance": provenance(report, command),
    }
    files: dict[str, bytes] = {}
    for page, body in bodies.items():
        linked = Markup(_move_downloads(page, body, files))
        html = templates.get_template("page.html").render(frame, page=page, body=linked)
        files[f"{page}.html"] = html.encode(errors="replace")
    return files


def _in_study_folder(tables: Sequence[Path], name: str) -> Path | None:
    return next((path / name for path in tables if path.is_dir() and (path / name).exists()), None)


def _run_notebooks(report: Report, fidelity: Path) -> dict[str, str]:
    console = Console(stderr=True)
    bodies = {}
    with tempfile.TemporaryDirectory(prefix="emix-") as folder, notebook_runner(Path(folder)) as run:
        # The kernel works in that folder, so no text of the user's becomes a notebook's parameter.
        report.save(Path(folder, "summary"))
        Path(folder, "fidelity.json").write_bytes(fidelity.read_bytes())
        for page in track(
            PAGES, "Rendering", console=console, transient=True, disable=not console.is_terminal
        ):
            parameters = {"fidelity": "fidelity.json"} if page == "fidelity" else {"summary": "summary"}
            bodies[page] = run(project_file(f"reports/{page}.py"), parameters)
    return bodies


def _move_downloads(page: str, body: str, files: dict[str, bytes]) -> str:
    def move(link: re.Match[str]) -> str:
        stem, kind, content = link.groups()
        names = (f"{DOWNLOADS}/{page}-{stem}{f'-{n}' if n > 1 else ''}.{kind}" for n in count(1))
        name = next(name for name in names if name not in files)
        files[name] = b64decode(content)
        return f'<a download href="{name}">'

    return EMBEDDED_DOWNLOAD.sub(move, body)


def _standings(groups: Sequence[Group], measurement: Path) -> dict[tuple[Scope, str], str]:
    fidelity = read_fidelity(measurement)
    standings: dict[tuple[Scope, str], str] = {}
    for group in groups:
        if group.scope.backend == "sim" and not is_grid_task(group.task):
            # A measurement says nothing about another version of the simulator.
            applies = group.version in ("", fidelity.version)
            standings[group.scope, group.task] = fidelity.standing(group.task) if applies else "no evidence"
    return standings


def _read_replays(folder: Path | None, groups: Sequence[Group]) -> dict[str, str]:
    if folder is None:
        return {}
    if not folder.is_dir():
        raise EmixError(
            f"{folder} is not a folder. Give --replays a folder of <task>.html files, or leave it out."
        )
    # Files are matched against the tasks, so that a task's name never becomes a path.
    found = {path.stem: path for path in folder.glob("*.html") if path.is_file()}
    tasks = dict.fromkeys(group.task for group in groups)
    return {task: read_text(found[task], MAX_REPLAY_BYTES) for task in tasks if task in found}
