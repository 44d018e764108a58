"""Where a report's runs came from, as far as its tables and manifests say, and how to repeat them."""

import json
import re
import shlex
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

from emix import __version__
from emix.api import Results
from emix.files import parse_yaml
from emix.results.groups import Group
from emix.results.manifest import Manifest
from emix.results.run import Run, split
from emix.wording import counted, duration

UNKNOWN = "not recorded"
ANALYSIS_PACKAGES = ("numpy", "scipy", "pandas", "seaborn", "papermill")
# The code's digest differs by algorithm and kind of task, and the environments have a line of their own.
NOT_PACKAGES = {"code", "environment"}


def provenance(results: Results, command: str) -> dict[str, str]:
    """Return the facts at the foot of every page. `command` stands in where no manifest gives one."""
    times, trained = cpu_times(results.runs), [run.settings for run in results.runs if run.folder]
    shared = {k: v for own in trained[:1] for k, v in own.items() if all(s.get(k) == v for s in trained)}
    analysis = [f"emix {__version__}", *(f"{name} {version(name)}" for name in ANALYSIS_PACKAGES)]
    seeds = seed_ranges(run.seed for group in results.groups for run in group.runs)
    return {
        "Commit": _listed(manifest.commit for manifest in results.manifests),
        "Seeds": textwrap.shorten(seeds, 80, placeholder=" and more") or "none",  # the page of runs has all
        "CPU time": f"{duration(sum(times))} for {counted(len(times), 'run')}" if times else UNKNOWN,
        "Environments": _listed(sorted(group.version for group in results.groups)),
        "Trained with": _listed(map(" ".join, versions_of(results.runs).items())),
        "Analysed with": _listed(analysis),
        "Shared settings": settings_text(shared) or ("none" if trained else UNKNOWN),
        "Rebuild with": command,
    }


def cpu_times(runs: Iterable[Run]) -> list[float]:
    """Return the seconds of each run that was trained, once, though a study may list it under two names."""
    return list({run.folder: run.cpu_seconds for run in runs if run.cpu_seconds is not None}.values())


def versions_of(runs: Iterable[Run]) -> dict[str, str]:
    found = sorted({pair for run in runs for pair in run.versions.items() if pair[0] not in NOT_PACKAGES})
    return {name: " or ".join(v for _, v in own) for name, own in split(found, lambda pair: pair[0]).items()}


def seed_ranges(seeds: Iterable[int]) -> str:
    """Return "1–5, 8"."""
    unbroken = split(enumerate(sorted(set(seeds))), lambda pair: pair[1] - pair[0]).values()
    return ", ".join("–".join(dict.fromkeys([str(own[0][1]), str(own[-1][1])])) for own in unbroken)


def settings_text(settings: Mapping[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in sorted(settings.items()))


def commands(results: Results, groups: Sequence[Group]) -> dict[Group, str]:
    """Return the command that repeats each group's first run, wherever a study trained it."""
    published = {run.folder: at for m in results.manifests if (at := publication_of(m)) for run in m.runs}
    protocols, found = {run.protocol for run in results.runs}, dict[Group, str]()
    for group in groups:
        run = (*group.finished, *group.runs, *group.unscored)[0]
        words = ["emix", "verify", run.folder]
        if run.status != "finished" or run.backend == "sc2":  # there is nothing that must come out the same
            words = _spelt_out(run)
        elif run.folder in published:
            words[2:] = [published[run.folder], run.algorithm, run.task, "--seed", str(run.seed)]
            words += ["--protocol", run.protocol] * (len(protocols) > 1)
        found |= {group: shlex.join(words)} if run.folder else {}
    return found


def publication_of(manifest: Manifest) -> str:
    """Return where a study was published, which its command then names."""
    match = re.fullmatch(r"emix report ('[^']+'|[^\s'\"\\]+) --out .*", manifest.command)
    return match[1].strip("'") if match else ""


def _spelt_out(run: Run) -> list[str]:
    words = ["emix", "train", run.base, run.task_reference or run.task, "--seed", str(run.seed)]
    words += ["--protocol", run.protocol, "--backend", run.backend]
    for key, value in run.settings.items():
        is_word = isinstance(value, str) and value.isidentifier() and parse_yaml(value, key) == value
        words += ["--set", f"{key}={value if is_word else json.dumps(value)}"]
    return words


def _listed(values: Iterable[str | None]) -> str:
    return ", ".join(dict.fromkeys(filter(None, values))) or UNKNOWN
