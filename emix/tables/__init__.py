"""The results table, which every report is made from, and the formats that it is read from and written to."""

from emix.tables.reading import read_tables
from emix.tables.writing import write_table

__all__ = ["read_tables", "write_table"]
