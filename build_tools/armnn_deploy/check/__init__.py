"""Running a model on the target: samples, comparison with LiteRT, tracing, reduce and bench."""
