"""A table as CSV and as LaTeX, with users' text kept as text in both."""

import re
from collections.abc import Sequence

import pandas as pd

LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: f"${character}$" for character in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    # At the start of a row, these would be read as options of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "\r": " ",
    "–": "--",
    "“": "``",
    "”": "''",
    "′": "$'$",
    "←": r"$\leftarrow$",
    "÷": r"$\div$",
    "−": "$-$",
    "±": r"$\pm$",
    "×": r"$\times$",
    "·": r"$\cdot$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "½": "1/2",
    "√": r"$\surd$",
    "∞": r"$\infty$",
    "‖": r"$\|$",
    "ᵏ": "$^k$",
    "ᵃ": "$^a$",
    "₁": "$_1$",
    "₂": "$_2$",
    "†": r"\dag{}",
    "…": r"\dots{}",
    "α": r"$\alpha$",
    "²": "$^2$",
    "Σ": r"$\Sigma$",
    "β": r"$\beta$",
    "γ": r"$\gamma$",
    "ε": r"$\epsilon$",
    "ζ": r"$\zeta$",
    "λ": r"$\lambda$",
    "μ": r"$\mu$",
    "π": r"$\pi$",
    "σ": r"$\sigma$",
    "τ": r"$\tau$",
    "Π": r"$\Pi$",
    "Φ": r"$\Phi$",
}


def to_csv(frame: pd.DataFrame) -> str:
    safe = frame.map(_no_formula)
    return safe.to_csv(index=False, header=[_no_formula(str(name)) for name in frame], lineterminator="\n")


def to_latex(
    caption: str, header: Sequence[str], rows: Sequence[Sequence[str]], columns: Sequence[str]
) -> str:
    """Return a booktabs table. `columns` are tabular's; a cell's lines after its first are set smaller."""
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{escape_latex(caption)}}}",
        rf"\begin{{tabular}}{{{''.join(columns)}}}",
        r"\toprule",
        _latex_row(header, columns),
        r"\midrule",
        *(_latex_row(row, columns) for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escape_latex(text: str) -> str:
    return "".join(LATEX.get(character, character) for character in text)


def _latex_row(cells: Sequence[str], columns: Sequence[str]) -> str:
    return " & ".join(map(_latex_cell, cells, columns)) + r" \\"


def _latex_cell(cell: str, column: str) -> str:
    first, *rest = map(escape_latex, cell.split("\n"))
    lines = [first, *(rf"{{\scriptsize {line}}}" for line in rest)]
    if not rest or column.startswith("p"):
        return " ".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{column}@{{}}}}" + r"\\".join(lines) + r"\end{tabular}"


def _no_formula(value: object) -> object:
    """A spreadsheet runs text that begins with one of = + - @, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return value
    if re.fullmatch(r"[-+−]?[0-9.]+(e[-+−]?[0-9]+)?", value):
        return value.replace("−", "-")
    return "'" + value if value.lstrip().startswith(("=", "+", "-", "@")) else value
