"""The baselines that read word vectors: Bi-CNN-MI, InferSent and ESIM."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from biomtdnn.data.examples import Example
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.protocols import Featurizer
from biomtdnn.features.word_vectors import WordVectors
from biomtdnn.features.words.word_pairs import SentenceFeatures, SentenceFeaturizer
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.models.baselines.bicnn_mi import BiCnnMi
from biomtdnn.models.baselines.esim import Esim
from biomtdnn.models.baselines.infersent import InferSent
from biomtdnn.models.baselines.layers import WordModel
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.models.encoders.tokenizers import load_tokenizer
from biomtdnn.models.input_reader import InputReader
from biomtdnn.models.kinds.base import ENCODER_FOLDER, ModelKind
from biomtdnn.models.kinds.head_transfer import HeadTransfer
from biomtdnn.models.manifest import MANIFEST, Manifest
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.settings import ModelSettings
from biomtdnn.models.specs import NetworkSpec
from biomtdnn.text.tokens import split_words

NETWORKS = {"bicnn-mi": BiCnnMi, "infersent": InferSent, "esim": Esim}
_COMPARED_ROWS = 10_000


@dataclass(frozen=True)
class WordKind(ModelKind):
    """A baseline network together with the word vectors that it reads."""

    model: WordModel
    vectors: WordVectors
    tokenizer: Any  # None unless the vectors are an encoder's word-piece table

    @classmethod
    def build(
        cls, settings: ModelSettings, tasks: list[TaskSpec], method: KnowledgeMethod, parent: Any
    ) -> Self:
        if path := settings.vector_file():
            tokenizer, vectors = None, WordVectors.read(path, settings.max_words)
            if parent:
                _require_same_space(vectors, parent.vectors)
        elif parent:
            tokenizer, vectors = parent.tokenizer, parent.vectors
        else:
            stock = load_pretrained(settings.stock_encoder, packing=False)
            tokenizer, vectors = stock.tokenizer, WordVectors.from_embeddings(stock.encoder.embedding_table())
        spec = NetworkSpec(
            dimension=vectors.dimension,
            hidden_size=settings.hidden_size,
            dropout=settings.dropout or 0,
            paths=method.adds_path_attention,
            definitions=settings.definitions if settings.terminology else None,
        )
        heads = HeadTransfer(tasks, list(parent.model.heads.values()) if parent else [], settings)
        torch.manual_seed(settings.seed)  # so that the source of the vectors does not change the weights
        model = NETWORKS[settings.model](spec, heads.specs)
        if parent:
            _inherit_network(model, parent.model, settings.kind.has_hidden_size)
        heads.copy_into(model, with_knowledge=False)
        return cls(model, method, settings.max_length, settings.hypothesis_only, vectors, tokenizer)

    @classmethod
    def load(cls, manifest: Manifest, folder: Path, method: KnowledgeMethod, packing: bool) -> Self:
        if manifest.network is None:
            raise ValueError(f"{MANIFEST} describes no network.")
        model, vectors = NETWORKS[manifest.model](manifest.network, manifest.heads), WordVectors.load(folder)
        tokenizer = load_tokenizer(folder / ENCODER_FOLDER) if vectors.words is None else None
        return cls(model, method, manifest.max_length, manifest.hypothesis_only, vectors, tokenizer)

    def save(self, folder: Path) -> None:
        self.vectors.save(folder)
        if self.tokenizer is not None:
            self.tokenizer.save_pretrained(folder / ENCODER_FOLDER)

    def manifest_fields(self) -> dict[str, Any]:
        return {"network": self.model.spec}

    def plain_featurizer(self) -> Featurizer:
        pieces = None if self.tokenizer is None else WordPieces(self.tokenizer, self.max_length)
        wanted = self.model.spec.definitions
        sizes = (wanted.per_concept, wanted.max_length) if wanted else None
        return SentenceFeaturizer(self.vectors, pieces, self.max_length, definition_sizes=sizes)

    def attention_maps(self, reader: InputReader, example: Example) -> Iterator[AttentionMap]:
        features, device = reader([example]), self.model.device
        assert isinstance(features, SentenceFeatures)
        batch = features.batch(np.arange(1), device).to(device)
        first = split_words(example.first)[: int(batch.premises.lengths[0])]
        second = split_words(example.second or "")[: int(batch.hypotheses.lengths[0])]
        if batch.distances is not None:
            yield AttentionMap("paths", first, second, batch.distances[0].cpu().numpy())
        for source, scores in self.model.alignment_scores(batch).items():
            yield AttentionMap(source, first, second, scores[0].softmax(1).cpu().numpy(), "premise")
            yield AttentionMap(source, first, second, scores[0].softmax(0).cpu().numpy(), "hypothesis")


def _require_same_space(new: WordVectors, old: WordVectors) -> None:
    """Refuse vectors other than the parent's, whatever their file is called: its weights need its own."""
    if old.dimension != new.dimension:
        raise BiomtdnnError(
            f"init_from read vectors of {old.dimension} dimensions, and word_vectors has {new.dimension}."
        )
    rows = min(len(old.table), len(new.table), _COMPARED_ROWS)  # max_words may differ
    if not np.array_equal(old.table[:rows], new.table[:rows]):
        problem = "word_vectors has the name of the file that init_from read, but other vectors."
        raise BiomtdnnError(problem, "Set one of the two to null.")


@torch.no_grad()
def _inherit_network(model: WordModel, parent: WordModel, has_hidden_size: bool) -> None:
    """Copy the weights that both have. New inputs start at zero, and so change no answer yet."""
    old, new = parent.spec, model.spec
    if old.hidden_size != new.hidden_size and has_hidden_size:
        raise BiomtdnnError(f"hidden_size is {new.hidden_size}, but init_from has {old.hidden_size}.")
    earlier = dict(parent.named_parameters())
    for name, weight in model.named_parameters():
        other_reader = name.startswith("definition_reader.") and _reader_design(old) != _reader_design(new)
        if name in earlier and not name.startswith("heads.") and not other_reader:
            shared = min(weight.shape[-1], earlier[name].shape[-1])
            weight.zero_()[..., :shared] = earlier[name][..., :shared]


def _reader_design(spec: NetworkSpec) -> tuple[bool, bool] | None:
    return (spec.definitions.bidirectional, spec.definitions.attention) if spec.definitions else None
