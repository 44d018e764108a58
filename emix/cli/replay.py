from pathlib import Path
from typing import Annotated

from typer import Option, echo

from emix.cli.policy_options import (
    ConditionName,
    ConfigFile,
    Inputs,
    KeptStep,
    PolicyPath,
    TaskName,
    TaskOptions,
)
from emix.cli.start import lasting_objects
from emix.envs.conditions.kinds import in_full
from emix.errors import EmixError


def command(
    run: PolicyPath,
    task: TaskName = None,
    condition: ConditionName = None,
    assignments: TaskOptions = None,
    at_step: KeptStep = None,
    inputs: Inputs = None,
    config: ConfigFile = None,
    out: Annotated[Path, Option(help="The HTML file to write.")] = Path("replay.html"),
    episodes: Annotated[int, Option(min=1, max=20)] = 3,
    seed: Annotated[int, Option(min=0, max=2**32, help="The seed of the first episode.")] = 0,
    trust: Annotated[bool, Option("--trust", help="Import the modules that the folder names.")] = False,
    or_empty: Annotated[bool, Option("--or-empty", hidden=True, help="A job must make its file.")] = False,
) -> None:
    """Animate a trained policy's greedy play in one self-contained HTML file.

    Given a study's folder of results and --task, it plays the median seed of the best algorithm there.
    """
    from emix.files import write_text
    from emix.results.manifest import MANIFEST_NAME
    from emix.runs.folder import RunFolder

    condition = condition and in_full(condition)
    if out.is_dir():
        raise EmixError(f"{out} is a folder. Give --out the name of an HTML file.")
    if (folder := RunFolder(run)).config_file.exists() and folder.metrics_file.exists():
        folder.finished()  # refuse an unfinished run before torch is loaded

    name = chosen_as = ""
    if (run / MANIFEST_NAME).is_file():
        from emix.study.replays import NoPolicyError, best_policy

        try:
            (run, name, chosen_as), task = best_policy(run, task), None
        except NoPolicyError:
            if not or_empty:
                raise
            return write_text(out, "")

    with lasting_objects():
        from emix.cli.assignments import parse_assignments
        from emix.replay.page import replay_page

    changed = parse_assignments(assignments or [])
    page = replay_page(
        run,
        episodes,
        seed,
        task=task,
        inputs=inputs,
        config=config,
        trust=trust,
        at_step=at_step,
        condition=condition,
        changed=changed,
        name=name,
        chosen_as=chosen_as,
    )
    write_text(out, page)
    echo(f"Wrote {out}")
