"""A table as LaTeX that fits an article's page and needs only booktabs. Users' text stays text.

Columns wrap to fit the line. What is still too wide, or too tall, goes on in further tables.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from emix.reporting.tables import Cell, Table

# In points. The article class at 10 pt has 345 by 550.
WIDTH, HEIGHT, GAP, LINE = 340.0, 470.0, 6.0, 9.5
NARROWEST = {"number": 52.0, "word": 60.0, "prose": 66.0}
# Where a line may break: after a space or a separator in a name, and within any longer word.
WORD = re.compile(r"[^\s_=/]{1,14}[_=/]*\s*|[\s_=/]+")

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


def to_latex(table: Table) -> str:
    rows = [[Cell(heading) for heading in table.header], *table.rows]
    texts = [[line for cell in column for line in _lines(cell)] for column in zip(*rows, strict=True)]
    widest = [max(map(_width, lines), default=0.0) for lines in texts]
    least = [
        max([min(natural, NARROWEST[kind]), *(_width(word) for line in lines for word in WORD.findall(line))])
        for lines, natural, kind in zip(texts, widest, table.kinds, strict=True)
    ]
    pieces: list[list[str]] = []
    for columns in _panels(table, least):
        spare = WIDTH - sum(least[c] + GAP for c in columns)
        share = min(1.0, spare / max(1.0, sum(widest[c] - least[c] for c in columns)))
        widths = [least[c] + share * (widest[c] - least[c]) for c in columns]
        header, *body = ([row[c] for c in columns] for row in rows)
        aligned = [r"\raggedleft" if table.kinds[c] == "number" else r"\raggedright" for c in columns]
        around = _height(header, widths) + 1.6 * _height([Cell(table.title, table.note)], [WIDTH])
        for page in _pages(body, widths, HEIGHT - around):
            caption = escape_latex(table.title) + " (continued)" * bool(pieces)
            pieces.append(
                [
                    r"\begin{table}[htbp]",
                    rf"\caption{{{caption}}}",
                    r"\centering\fontsize{8}{9.5}\selectfont\setlength{\tabcolsep}{3pt}",
                    rf"\begin{{tabular}}{{{''.join(f'p{{{width:.1f}pt}}' for width in widths)}}}",
                    r"\toprule",
                    _row(header, aligned),
                    r"\midrule",
                    *(_row(row, aligned) for row in page),
                    r"\bottomrule",
                    r"\end{tabular}",
                    rf"\par\smallskip\raggedright {escape_latex(table.note)}",
                    r"\end{table}",
                ]
            )
    # LaTeX holds only so many tables back at a time.
    return "% Needs \\usepackage{booktabs}\n" + "\n\\clearpage\n".join(map("\n".join, pieces)) + "\n"


def escape_latex(text: str) -> str:
    return "".join(LATEX.get(character) or _typeset(character) for character in text)


def _typeset(character: str) -> str:
    """pdfLaTeX stops at a character that its fonts lack."""
    is_latin = character <= "ÿ" and unicodedata.normalize("NFD", character)[0].isascii()
    return character if is_latin else f"U+{ord(character):04X}"


def _panels(table: Table, least: Sequence[float]) -> Iterator[list[int]]:
    """Yield the columns of each table. Those that name a row are repeated."""
    keys = [0, 1] if table.kinds[1:2] == ["word"] and len(least) > 2 else [0]
    columns = list(keys)
    for column in range(len(keys), len(least)):
        if columns != keys and sum(least[c] + GAP for c in (*columns, column)) > WIDTH:
            yield columns
            columns = list(keys)
        columns.append(column)
    yield columns


def _pages(rows: Sequence[list[Cell]], widths: Sequence[float], room: float) -> Iterator[list[list[Cell]]]:
    page: list[list[Cell]] = []
    used = 0.0
    for row in rows:
        if page and used + _height(row, widths) > room:
            yield page
            page, used = [], 0.0
        page.append(row)
        used += _height(row, widths)
    yield page


def _height(row: Sequence[Cell], widths: Sequence[float]) -> float:
    def wrapped(line: str, width: float) -> int:
        lines, used = 1, 0.0
        for word in WORD.findall(line):
            if used and used + _width(word) > width:
                lines, used = lines + 1, 0.0
            used += _width(word)
        return lines

    return LINE * max(
        1, *(sum(wrapped(x, width) for x in _lines(c)) for c, width in zip(row, widths, strict=True))
    )


def _width(text: str) -> float:
    """A little over that of Computer Modern at 8 pt."""

    def of(character: str) -> float:
        if character in " .,:;'!()[]iljft":
            return 3.4
        if character.isascii() and (character.isdigit() or (character.islower() and character not in "mw")):
            return 4.8
        return 8.8 if character in LATEX or character in "MW" else 7.2 * len(_typeset(character))

    return sum(map(of, text))


def _lines(cell: Cell) -> list[str]:
    return list(filter(None, [cell.text, *cell.sub.split("\n")]))


def _row(row: Sequence[Cell], aligned: Sequence[str]) -> str:
    def breakable(line: str) -> str:
        words = [escape_latex(word) for word in WORD.findall(line)]
        return "".join(word + r"\allowbreak{}" * (not word.endswith(" ")) for word in words[:-1]) + words[-1]

    cells = [r"\par ".join(map(breakable, _lines(cell))) for cell in row]
    return (
        " & ".join(f"{side} {cell}" for side, cell in zip(aligned, cells, strict=True)) + r" \tabularnewline"
    )
