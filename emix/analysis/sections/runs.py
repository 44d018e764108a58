"""The runs behind the report: those that have no score, and the settings and cost of the rest."""

from collections import defaultdict

import pandas as pd
from markupsafe import Markup

from emix.analysis.page import Block, Cell, join, note, table, text
from emix.analysis.provenance import planned_runs, settings_text, shared_settings
from emix.analysis.report import Report
from emix.analysis.wording import counted, duration


def absent(report: Report) -> Block:
    rows = [
        {
            "Task": group.task,
            "Algorithm": group.algorithm,
            "Seed": run.seed,
            "Status": Cell(run.status, tone="bad"),
            "Cause": run.reason,
            "Source": group.scope.label,
        }
        for group in report.groups
        for run in group.absent
    ]
    explained = (
        "These runs count in no mean and no test. If they were lost by doing badly, the rest flatter them."
    )
    if rows:
        listing = table("Runs that are not scored", pd.DataFrame(rows), note=explained)
    elif report.manifests:
        listing = text("None: every planned run finished and is scored.")
    else:
        listing = text(
            "None in the tables. They came without a study's manifest, so what was planned is not known."
        )
    return Markup('<div id="absent">{}</div>').format(listing)


def studies(report: Report) -> Block:
    return join(
        text(f"Study {manifest.study}, {counted(len(manifest.runs), 'planned run')}. {manifest.description}")
        for manifest in report.manifests
    )


def inventory(report: Report) -> Block:
    seconds: dict[tuple[str, ...], float] = defaultdict(float)
    for run in planned_runs(report):
        seconds[run.backend, run.protocol, run.task, run.algorithm] += run.cpu_seconds or 0
    rows = []
    for group in report.groups:
        spent = seconds[group.scope.backend, group.scope.protocol, group.task, group.algorithm]
        rows.append(
            {
                "Task": group.task,
                "Algorithm": Cell(group.algorithm, settings_text(dict(group.changes))),
                "Source": Cell(group.scope.label, group.version and f"version {group.version}"),
                "Scored seeds": " ".join(str(run.seed) for run in group.runs) or "none",
                "Steps": group.steps if group.runs else "–",
                "CPU time": duration(spent) if spent else "–",
            }
        )
    return table("Runs", pd.DataFrame(rows)) if rows else note("Nothing to show: there are no runs.")


def settings(report: Report) -> Block:
    """Return what each algorithm's runs have in common, and then what differs between its tasks."""
    by_algorithm = defaultdict(list)
    for run in planned_runs(report):
        by_algorithm[run.algorithm, run.protocol].append(run)
    rows = []
    for (algorithm, protocol), runs in by_algorithm.items():
        shared, tasks = shared_settings(runs), defaultdict(set)
        for run in runs:
            if own := settings_text({key: value for key, value in run.settings.items() if key not in shared}):
                tasks[own].add(run.task)
        by_task = "; ".join(f"{', '.join(sorted(names))}: {own}" for own, names in tasks.items())
        rows.append(
            {
                "Algorithm": Cell(algorithm, f"{protocol} protocol"),
                "Settings": settings_text(shared),
                "By task": by_task,
            }
        )
    if not rows:
        return note(
            "Nothing to show: settings come from a study's manifest.json, and these tables have none."
        )
    return table("Settings", pd.DataFrame(rows))
