"""What the command line chose."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

UPDATE_MAPS = ("3m", "2s3z", "10m_vs_11m", "3s_vs_5z")
PROTOCOLS = ("paper", "fast")
SEEDS = (201, 202, 203, 204, 205)


@dataclass(frozen=True)
class Options:
    json: Path = Path("results/speed.json")
    pymarl: Path | None = None
    pymarl2: Path | None = None
    on_policy: Path | None = None
    jaxmarl_python: Path | None = None
    jaxmarl: Path | None = None
    maps: Sequence[str] = ()  # empty leaves each measure its own
    protocols: Sequence[str] = PROTOCOLS
    repeats: int = 5
    seeds: Sequence[int] = SEEDS
    step_cap: int = 1_000_000
    cpu_cap: int = 300
    fresh: bool = False
    study: str = "quick"
