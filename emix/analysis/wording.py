"""Numbers as the pages and the terminal print them."""

from collections.abc import Iterable
from math import isnan

from emix.analysis.estimates import Estimate
from emix.analysis.names import WIN_RATE


def scale_of(metric: str) -> float:
    """Win rates are stored as shares and shown as percentages."""
    return 100.0 if metric == WIN_RATE else 1.0


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    if isnan(value):
        return "–"
    style = "e" if abs(value) >= 1e7 else "f"
    return f"{value:{'+' * signed}z.{digits}{style}}".replace("-", "−")


def interval(estimate: Estimate, scale: float = 1.0, digits: int = 1, signed: bool = False) -> str:
    if isnan(estimate.low):
        return "one seed, no interval"
    return (
        f"[{number(estimate.low * scale, digits, signed)}, {number(estimate.high * scale, digits, signed)}]"
    )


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
