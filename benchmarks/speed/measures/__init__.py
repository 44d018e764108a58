"""One module per measure. Its docstring is its method, and `measure(options)` returns its `Result`."""
