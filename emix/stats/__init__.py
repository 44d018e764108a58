"""Arrays in, numbers out: intervals, rank tests, aggregates and sequential bounds."""
