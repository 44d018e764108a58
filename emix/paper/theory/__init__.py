"""The appendix's statements, checked on problems small enough to solve exactly."""
