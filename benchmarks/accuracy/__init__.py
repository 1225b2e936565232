"""These benchmarks measure how often models and linkers are right."""
