"""The baseline that a run starts from: a new one, or a saved one under this run's heads."""

import numpy as np
import torch

from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.models.baselines.bicnn_mi import BiCnnMi
from biomtdnn.models.baselines.layers import WordModel
from biomtdnn.models.baselines.logistic import FeatureModel, load_embedder
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.models.kinds.base import WORD_NETWORKS, System
from biomtdnn.models.specs import HeadSpec, NetworkSpec
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.setup.head_transfer import choose_donors, head_spec, inherit_heads

_COMPARED_ROWS = 10_000


def assemble_features(config: TrainConfig, tasks: list[TaskSpec], parent: System | None) -> System:
    """The regression is fitted afresh, so a parent gives only its sentence encoder."""
    model = FeatureModel([HeadSpec(name=task.name, type=task.type, labels=task.labels) for task in tasks])
    embedder = parent.embedder if parent else load_embedder(config.stock_encoder)
    return System(model, config.max_length, config.hypothesis_only, embedder=embedder)


def assemble_word_model(config: TrainConfig, tasks: list[TaskSpec], parent: System | None) -> System:
    tokenizer = None
    if path := config.vector_file():
        vectors = WordVectors.read(path, config.max_words)
        if parent and parent.vectors:
            _require_same_space(vectors, parent.vectors)
    elif parent and parent.vectors:
        tokenizer, vectors = parent.tokenizer, parent.vectors
    else:
        stock = load_pretrained(config.stock_encoder)
        tokenizer, vectors = stock.tokenizer, WordVectors.from_embeddings(stock.encoder.embedding_table())
    spec = NetworkSpec(
        dimension=vectors.dimension,
        hidden_size=config.hidden_size,
        dropout=config.dropout or 0,
        paths=bool(config.terminology and not config.definitions),
        definitions=config.definitions if config.terminology else None,
    )
    donors = [parent.model.head(name) for name in parent.model.specs] if parent else []
    sources = choose_donors(tasks, donors, config)
    torch.manual_seed(config.seed)
    heads = [head_spec(task, sources[task.name], config) for task in tasks]
    model = WORD_NETWORKS[config.model](spec, heads)
    if parent:
        assert isinstance(parent.model, WordModel)
        _inherit_network(model, parent.model)
    inherit_heads(model, sources, bool(donors), with_knowledge=False)
    return System(model, config.max_length, config.hypothesis_only, tokenizer, vectors)


def _require_same_space(new: WordVectors, old: WordVectors) -> None:
    """Inherited weights mean nothing over other vectors, and many files are called vectors.txt."""
    if old.dimension != new.dimension:
        raise BiomtdnnError(
            f"init_from read vectors of {old.dimension} dimensions, and word_vectors has {new.dimension}."
        )
    rows = min(len(old.table), len(new.table), _COMPARED_ROWS)  # max_words may differ
    if not np.array_equal(old.table[:rows], new.table[:rows]):
        raise BiomtdnnError(
            "word_vectors has the name of the file that init_from read, but other vectors. "
            "Set one of the two to null."
        )


@torch.no_grad()
def _inherit_network(model: WordModel, parent: WordModel) -> None:
    """Copy what both have. Inputs that only this model has start at zero, and so change no answer yet."""
    old, new = parent.spec, model.spec
    if old.hidden_size != new.hidden_size and not isinstance(model, BiCnnMi):
        raise BiomtdnnError(f"hidden_size is {new.hidden_size}, but init_from has {old.hidden_size}.")
    earlier = dict(parent.named_parameters())
    for name, weight in model.named_parameters():
        other_reader = name.startswith("definition_reader.") and _reader(old) != _reader(new)
        if name in earlier and not name.startswith("heads.") and not other_reader:
            shared = min(weight.shape[-1], earlier[name].shape[-1])
            weight.zero_()[..., :shared] = earlier[name][..., :shared]


def _reader(spec: NetworkSpec) -> tuple[bool, bool] | None:
    return (spec.definitions.bidirectional, spec.definitions.attention) if spec.definitions else None
