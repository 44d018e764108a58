"""Compiled CPU code. Each kernel has a plain torch twin, and the tests check that they agree."""
