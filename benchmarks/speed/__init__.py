"""These benchmarks measure time and memory."""
