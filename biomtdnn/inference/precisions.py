"""The precisions in which a model can answer. The command line reads them without importing anything else."""

PRECISIONS = ("fp32", "bf16", "int8", "auto")
