"""Numbers as the pages and the terminal print them."""

from collections.abc import Iterable
from math import isnan


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    if isnan(value):
        return "–"
    style = "e" if abs(value) >= 1e7 else "f"
    return f"{value:{'+' * signed}z.{digits}{style}}".replace("-", "−")


def interval(estimate: tuple[float, float, float], digits: int = 1, signed: bool = False) -> str:
    _, low, high = estimate
    if isnan(low):
        return "one seed, no interval"
    return f"[{number(low, digits, signed)}, {number(high, digits, signed)}]"


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def p_value(p: float) -> str:
    return f"{p:.4f}" if p >= 1e-4 else f"{p:.0e}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def short(value: float) -> str:
    """Return 250k for 250,000, and 2M for 2,000,000."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:g}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    if seconds < 90 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 48 * 3600 else f"{seconds / 86400:.1f} days"


def span(values: Iterable[float]) -> str:
    """Return the one value, or the lowest and the highest."""
    ordered = sorted(values)
    return "–".join(dict.fromkeys([short(ordered[0]), short(ordered[-1])]))


def listed(names: Iterable[str], most: int = 6) -> str:
    """Return "a, b and c", or the first few and the number of the others."""
    names = list(dict.fromkeys(names))
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
