"""The precisions in which a model can answer. The command line reads them without importing anything else."""

PRECISIONS = ("fp32", "bf16", "auto")
DEFAULT_PRECISION = "fp32"  # the answers of auto depend on whether the processor has bf16
