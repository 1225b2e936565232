"""Gets a task's split, by reading it or by generating it."""

from pathlib import Path

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.data.examples import Split
from biomtdnn.data.loading import load_split
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.models.omissions_model import COVERAGE_TASK, FACTS_TASK

CLAIM_GENERATORS = ("note-claims", "checker-claims")  # of the tasks that a checker is trained on


def read_split(
    spec: TaskSpec,
    split: str,
    data: str | Path | None,
    location: str | Path | None,
    checker: CheckerConfig | None = None,
) -> Split:
    """Give the split's rows. Claims about notes get the evidence that the `checker` settings gather."""
    if spec.generator in CLAIM_GENERATORS and split in spec.splits:
        from biomtdnn.checking.training_data.pairs import claim_split

        return claim_split(split, data, checker, with_real=spec.generator == "checker-claims")
    if spec.generator in (FACTS_TASK, COVERAGE_TASK) and split in spec.splits:
        from biomtdnn.checking.training_data.facts import fact_split

        return fact_split(spec.generator, split, data, checker)
    if spec.generator == "term-swaps" and split in spec.splits:
        from biomtdnn.knowledge.swaps.task import swap_split

        return swap_split(split, data)
    if spec.generator and split in spec.splits:
        from biomtdnn.knowledge.generated import generate_split

        return generate_split(spec, split)
    return load_split(spec, split, data, location)
