"""The model that a run starts from: a stock encoder or a saved model, under this run's heads."""

import logging
from pathlib import Path

import torch

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.models.kinds.base import System
from biomtdnn.models.methods.branch import KnowledgeBranch
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.saved import load_model
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.baselines import assemble_features, assemble_word_model
from biomtdnn.training.setup.head_transfer import choose_donors, head_spec, inherit_heads

log = logging.getLogger(__name__)


def assemble(config: TrainConfig, tasks: list[TaskSpec]) -> System:
    """Heads of other tasks are left behind: under a fine-tuned encoder they would give stale answers."""
    torch.manual_seed(config.seed)
    parent = load_model(Path(config.init_from).expanduser()).system if config.init_from else None
    if config.model == "features":
        return assemble_features(config, tasks, parent)
    if config.reads_words:
        return assemble_word_model(config, tasks, parent)
    earlier = None
    if parent:
        assert isinstance(parent.model, MultiTaskModel)
        encoder, tokenizer, earlier = parent.model.encoder, parent.tokenizer, parent.model.branch
        donors = [parent.model.head(name) for name in parent.model.specs]
    else:
        stock = load_pretrained(config.stock_encoder)
        encoder, tokenizer, donors = stock.encoder, stock.tokenizer, [stock.head] if stock.head else []
    if config.dropout is not None:
        encoder.set_dropout(config.dropout)
    sources = choose_donors(tasks, donors, config)
    vectors, branch = _knowledge(config, encoder, parent.vectors if parent else None, earlier)
    model = MultiTaskModel(encoder, [head_spec(task, sources[task.name], config) for task in tasks], branch)
    inherit_heads(model, sources, bool(donors), with_knowledge=earlier is not None and branch is earlier)
    return System(
        model, min(config.max_length, encoder.max_length), config.hypothesis_only, tokenizer, vectors
    )


def _knowledge(
    config: TrainConfig,
    encoder: Encoder,
    earlier_vectors: WordVectors | None,
    earlier: KnowledgeBranch | None,
) -> tuple[WordVectors | None, KnowledgeBranch | None]:
    width = config.knowledge.width
    if earlier and config.has_branch and not config.word_vectors and earlier.width == width:
        return earlier_vectors, earlier
    if earlier:
        log.warning(
            "The knowledge branch of %s is left behind, as this run's settings differ.", config.init_from
        )
    if not config.has_branch:
        return None, None
    if path := config.vector_file():
        vectors = WordVectors.read(path, config.max_words)
    else:
        vectors = WordVectors.from_embeddings(encoder.embedding_table())
    # Drawn aside, so that runs with and without knowledge start from the same heads.
    with torch.random.fork_rng(devices=[]):
        return vectors, KnowledgeBranch(vectors.dimension, width)
