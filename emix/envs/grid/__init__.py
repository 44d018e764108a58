"""Two pursuit tasks on a grid: ma-gym's predator-prey and DCG's stag hunt."""
