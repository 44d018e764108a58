"""The columns of a results table, and what other tools call them."""

import re

FORMAT = 1

RUN = ["backend", "protocol", "task", "algorithm", "seed"]
REQUIRED = [*RUN, "step", "metric", "value"]
OPTIONAL = ["version", "base", "changes", "status"]
COLUMNS = [*REQUIRED, *OPTIONAL]
TEXT = [name for name in COLUMNS if name not in ("seed", "step", "value")]

# In order of preference, for a table that has several.
_SPELLINGS = {
    "task": ["map", "mapname", "scenario", "taskname", "env", "environment"],
    "algorithm": ["algo", "alg", "method"],
    "seed": ["randomseed", "run", "runid"],
    "step": ["tenv", "envsteps", "timestep", "timesteps", "steps", "stepcount", "globalstep"],
    "metric": ["tag"],
}


def spellings(column: str) -> list[str]:
    return [column, *_SPELLINGS.get(column, [])]


def plain(heading: str) -> str:
    """Reduce a heading to its lower-case letters and digits."""
    return re.sub(r"[\W_]", "", heading).lower()
