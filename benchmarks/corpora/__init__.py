"""These modules read or generate the data that the benchmarks run on."""
