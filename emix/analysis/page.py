"""The blocks that a report notebook shows. Plain strings are always escaped; only blocks hold markup."""

import io
import re
from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import pandas as pd
from markupsafe import Markup

from emix.analysis.downloads import to_csv, to_latex

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Block = Markup
Tone = Literal["", "good", "bad", "unsure", "none"]
LATEX_COLUMNS = {"number": "r", "word": "l", "prose": r"p{0.24\linewidth}"}
PROSE_LENGTH = 32  # a column with longer text than this wraps


@dataclass(frozen=True)
class Cell:
    """A table's cell with a smaller second line, a colour, or a link on that line."""

    text: str
    sub: str = ""
    tone: Tone = ""
    link: str = ""

    def __str__(self) -> str:
        return f"{self.text} {self.sub}".replace("\n", "; ").strip()


def show(*blocks: Block) -> None:
    from IPython.display import display

    display({"text/html": str(join(blocks))}, raw=True)


def join(blocks: Iterable[Block]) -> Block:
    return Markup("\n").join(block for block in blocks if block)


def heading(title: str) -> Block:
    return Markup("<h3>{}</h3>").format(title)


def text(content: str) -> Block:
    return Markup("<p>{}</p>").format(content)


def note(content: str, tone: Tone = "none") -> Block:
    return Markup('<p class="note {}">{}</p>').format(tone, content)


def details(summary: str, *blocks: Block) -> Block:
    return Markup("<details><summary>{}</summary>{}</details>").format(summary, join(blocks))


def grid(figures: Iterable[Block]) -> Block:
    content = join(figures)
    return Markup('<div class="grid">{}</div>').format(content) if content else content


def figure(drawing: "Figure") -> Block:
    """Return a figure as SVG with its download. Its label, or else its first title, names it."""
    title = str(drawing.get_label()) or drawing.axes[0].get_title() or "figure"
    buffer = io.StringIO()
    drawing.savefig(buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    svg = buffer.getvalue()
    return Markup('<figure><img alt="{}" src="{}"><figcaption>{}</figcaption></figure>').format(
        title, _data_uri("image/svg+xml", svg), _download("SVG", f"{slug(title)}.svg", "image/svg+xml", svg)
    )


def table(
    title: str, frame: pd.DataFrame, *, note: str = "", data: pd.DataFrame | None = None, cards: bool = False
) -> Block:
    """Return a table with its downloads.

    Args:
        data: The CSV, if it is not to be the cells' text: the same results, tidy and unrounded.
        cards: Show each row as a card on a phone, as a table with several columns of sentences always is.
    """
    frame = frame.astype(object).map(_as_cell)
    header = [str(name) for name in frame.columns]
    rows: list[list[Cell]] = frame.to_numpy().tolist()
    kinds = [_column_kind([row[column] for row in rows]) for column in range(len(header))]
    columns = [LATEX_COLUMNS[kind] for kind in kinds]
    stacked = [[f"{cell.text}\n{cell.sub}".strip() for cell in row] for row in rows]
    latex = to_latex(f"{title}. {note}".strip(), header, stacked, columns)
    csv = to_csv(frame.map(str) if data is None else data)
    head = Markup().join(
        Markup('<th class="{}">{}</th>').format(*pair) for pair in zip(kinds, header, strict=True)
    )
    body = join(
        Markup("<tr>{}</tr>").format(Markup().join(map(_cell_html, row, kinds, header))) for row in rows
    )
    return Markup(
        '<section class="table {}"><header><b>{}</b><span>{} {}</span></header>'
        '<div class="scroll" tabindex="0"><table><thead><tr>{}</tr></thead><tbody>{}</tbody>'
        "</table></div>{}</section>"
    ).format(
        "cards" if cards or kinds.count("prose") > 1 else "narrow" if _is_narrow(kinds) else "",
        title,
        _download("CSV", f"{slug(title)}.csv", "text/csv", csv),
        _download("LaTeX", f"{slug(title)}.tex", "text/plain", latex),
        head,
        body,
        Markup('<p class="small">{}</p>').format(note) if note else "",
    )


def slug(title: str) -> str:
    """Return a name that is safe as a file's name and as an anchor."""
    return re.sub(r"[^a-z0-9_]+", "-", title.lower().replace("β", "beta"))[:100].strip("-") or "item"


def _as_cell(value: object) -> Cell:
    if isinstance(value, Cell):
        return value
    if pd.isna(value):
        return Cell("–")
    return Cell(f"{value:.4g}" if isinstance(value, float) else str(value))


def _column_kind(cells: list[Cell]) -> str:
    if any(len(cell.text) > PROSE_LENGTH or len(cell.sub) > 2 * PROSE_LENGTH for cell in cells):
        return "prose"
    numeric = [re.fullmatch(r"[-+−–]?[0-9.,%e+−±/ -]*", cell.text) is not None for cell in cells]
    return "number" if 2 * sum(numeric) >= len(numeric) else "word"


def _is_narrow(kinds: list[str]) -> bool:
    return len(kinds) < 4 and "prose" not in kinds


def _cell_html(cell: Cell, kind: str, column: str) -> Block:
    main = Markup('<span class="tag {}">{}</span>').format(cell.tone, cell.text) if cell.tone else cell.text
    sub = Markup('<a href="{}">{}</a>').format(cell.link, cell.sub) if cell.link else cell.sub
    below = Markup(" <small>{}</small>").format(sub) if cell.sub else ""
    return Markup('<td class="{}" data-column="{}">{}{}</td>').format(kind, column, main, below)


def _download(label: str, name: str, media_type: str, content: str) -> Block:
    """The link carries its content, so it works in Jupyter too. A report moves that into a file."""
    return Markup('<a download="{}" href="{}">{}</a>').format(name, _data_uri(media_type, content), label)


def _data_uri(media_type: str, content: str) -> str:
    return f"data:{media_type};base64,{b64encode(content.encode()).decode()}"
