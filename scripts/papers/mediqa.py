"""Scores the grid's runs on the MEDIQA test set, as the first paper does."""

from collections.abc import Iterable
from pathlib import Path

from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.training.config import TrainConfig

_TASK = "mediqa-nli"


def check_mediqa(location: str, runs: Iterable[TrainConfig]) -> None:
    """Check the test set and its links before training, since a later change to the links voids the runs."""
    examples = load_split(load_task(_TASK), "test", None, location).examples
    texts = [text for example in examples for text in (example.first, example.second or "")]
    for source, data, path in {(run.terminology, run.data, run.knowledge.linker) for run in runs}:
        if source and path:
            linker = open_linker(open_terminology(source, data), path)
            try:
                linker.link(texts)
            except BiomtdnnError as error:
                raise BiomtdnnError(f"knowledge.linker must cover MEDIQA's texts too. {error}") from None


def mediqa_accuracy(location: str, run: TrainConfig) -> float:
    from biomtdnn.predictor import load  # imports torch, which takes seconds

    linker = run.knowledge.linker if run.terminology else None
    model = load(Path(run.output) / "model", linker=linker, data=run.data)
    return float(model.evaluate(_TASK, location=location)["metrics"]["accuracy"])
