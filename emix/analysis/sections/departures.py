"""Where the suite departs from the paper, or fills a gap in it. The list is reports/departures.yaml."""

from typing import Literal

import pandas as pd

from emix.analysis.page import Block, Cell, join, table
from emix.files import read_yaml
from emix.resources import project_file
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
    path = project_file("reports/departures.yaml")
    return parse(Departures, read_yaml(path), path)


def listing() -> Block:
    return join(
        table(
            topic,
            pd.DataFrame(
                {
                    "Subject": Cell(item.subject, item.kind),
                    "Paper": item.paper,
                    "Here": item.ours,
                    "Why": item.reason,
                }
                for item in items
            ),
        )
        for topic, items in read_departures().topics.items()
    )
