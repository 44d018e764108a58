"""Where the suite departs from the paper, or fills a gap in it. The list is ../departures.yaml."""

from pathlib import Path
from typing import Literal

from emix.files import read_yaml
from emix.reporting.tables import Cell, Table
from emix.schema import Record, parse

Kind = Literal["departure", "gap"]


class Item(Record):
    kind: Kind
    subject: str
    paper: str
    ours: str
    reason: str


class Departures(Record):
    topics: dict[str, list[Item]]


def read_departures() -> Departures:
    path = Path(__file__).parents[1] / "departures.yaml"
    return parse(Departures, read_yaml(path), path)


def summary(departures: Departures) -> str:
    kinds = [item.kind for items in departures.topics.values() for item in items]
    ways, gaps = kinds.count("departure"), kinds.count("gap")
    return f"This suite departs from the paper in {ways} ways, and fills {gaps} gaps in it."


def table(topic: str, items: list[Item]) -> Table:
    rows = [
        {"Subject": Cell(item.subject, item.kind), "Paper": item.paper, "Here": item.ours, "Why": item.reason}
        for item in items
    ]
    return Table(topic, rows)
