"""The parts of the report pages: each function turns results into a block of HTML."""
