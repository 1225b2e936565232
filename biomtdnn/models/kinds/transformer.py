"""The main kind of model: a transformer encoder under one head for each task."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch

from biomtdnn.data.examples import Example
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceFeatures, PieceFeaturizer
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.protocols import Featurizer
from biomtdnn.models.adapter import Adapter
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.models.encoders.bare import Bare
from biomtdnn.models.encoders.base_model import is_unchanged, load_base, record_base
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.pretrained import load_pretrained, load_transformer
from biomtdnn.models.encoders.tokenizers import load_tokenizer
from biomtdnn.models.input_reader import InputReader
from biomtdnn.models.kinds.base import ENCODER_FOLDER, ModelKind
from biomtdnn.models.kinds.head_transfer import HeadTransfer
from biomtdnn.models.manifest import MANIFEST, BaseRecord, Manifest
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.settings import ModelSettings, is_packing_on

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TransformerKind(ModelKind):
    """A multi-task transformer together with its tokenizer."""

    model: MultiTaskModel
    tokenizer: Any
    base: BaseRecord | None = None  # the stock encoder as it was before any training

    @classmethod
    def build(
        cls, settings: ModelSettings, tasks: list[TaskSpec], method: KnowledgeMethod, parent: Any
    ) -> Self:
        if parent:
            encoder, tokenizer, earlier = parent.model.encoder, parent.tokenizer, parent.model.branch
            heads = HeadTransfer(tasks, list(parent.model.heads.values()), settings)
        else:
            stock = load_pretrained(settings.stock_encoder, is_packing_on(settings.packing))
            encoder, tokenizer, earlier = stock.encoder, stock.tokenizer, None
            heads = HeadTransfer(tasks, [stock.head] if stock.head else [], settings)
        if settings.dropout is not None:
            encoder.set_dropout(settings.dropout)
        # Random numbers are drawn aside, so that runs with and without knowledge start from the same heads.
        with torch.random.fork_rng(devices=[]):
            method.build_module(settings, encoder.embedding_table(), parent and parent.method)
        if earlier and method.module is not earlier:
            message = "The knowledge branch of %s is left behind, as this run's settings differ."
            log.warning(message, settings.init_from)
        adapter = parent and parent.model.adapter
        if adapter and settings.adapter not in (None, adapter.spec):
            raise BiomtdnnError(
                f"{settings.init_from} has another adapter.", "Set adapter=null to keep that."
            )
        adapter = adapter or (Adapter(settings.adapter, encoder) if settings.adapter else None)
        model = MultiTaskModel(encoder, heads.specs, method.module, adapter)
        heads.copy_into(model, with_knowledge=earlier is not None and method.module is earlier)
        if parent:
            heads.copy_targets(model, parent.model)
        max_length = min(settings.max_length, encoder.max_length)
        base = parent.base if parent else record_base(settings.stock_encoder, encoder)
        return cls(model, method, max_length, settings.hypothesis_only, tokenizer, base)

    @classmethod
    def load_to_predict(
        cls, manifest: Manifest, folder: Path, method: KnowledgeMethod, packing: bool
    ) -> Self:
        return cls.load(manifest, folder, method, packing, only_predicts=True)

    @classmethod
    def load(
        cls,
        manifest: Manifest,
        folder: Path,
        method: KnowledgeMethod,
        packing: bool,
        only_predicts: bool = False,
    ) -> Self:
        if manifest.pooler is None:
            raise ValueError(f"{MANIFEST} describes no pooler.")
        if manifest.base:
            encoder, tokenizer = load_base(manifest.base, packing, only_predicts)
        else:
            encoder = Encoder(load_transformer(folder / ENCODER_FOLDER), manifest.pooler, packing)
            tokenizer = load_tokenizer(folder / ENCODER_FOLDER)
        adapter = Adapter(manifest.adapter, encoder) if manifest.adapter else None
        model = MultiTaskModel(encoder, manifest.heads, method.module, adapter)
        return cls(model, method, manifest.max_length, manifest.hypothesis_only, tokenizer, manifest.base)

    def save(self, folder: Path) -> None:
        if self._unchanged_base() is None:
            self.model.encoder.transformer.save_pretrained(folder / ENCODER_FOLDER)
            self.tokenizer.save_pretrained(folder / ENCODER_FOLDER)

    def _unchanged_base(self) -> BaseRecord | None:
        return self.base if self.base and is_unchanged(self.base, self.model.encoder) else None

    def manifest_fields(self) -> dict[str, Any]:
        adapter = self.model.adapter and self.model.adapter.spec
        return {"pooler": self.model.encoder.pooler.spec, "adapter": adapter, "base": self._unchanged_base()}

    def plain_featurizer(self) -> Featurizer:
        return PieceFeaturizer(WordPieces(self.tokenizer, self.max_length, self._has_parts))

    @property
    def _has_parts(self) -> bool:
        return bool(self.model.adapter) or any(spec.marks_parts for spec in self.model.specs.values())

    def reader(self, linking: Linking | None) -> InputReader:
        cues = self.model.adapter.spec.cues if self.model.adapter else ()
        return replace(super().reader(linking), finds_parts=self._has_parts, cues=cues)

    @cached_property
    def _stock(self) -> tuple[Encoder, Any]:
        """The stock encoder and tokenizer. Bare modules never form the attention weights."""
        if self.base and isinstance(self.model.encoder.transformer, Bare):
            return load_base(self.base, packing=False)
        return self.model.encoder, self.tokenizer

    def attention_maps(self, reader: InputReader, example: Example) -> Iterator[AttentionMap]:
        if reader.linking:
            yield from self.method.attention_maps(reader.linking, example, self.max_length)
        features, (encoder, tokenizer) = reader([example]), self._stock
        assert isinstance(features, PieceFeatures)
        weights = encoder.mean_attention(features.pieces)
        ids, split = features.pieces.ids.values.tolist(), int(features.pieces.first_lengths[0])
        special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
        halves = range(split), range(split, len(ids))
        sides = [[i for i in half if ids[i] not in special] for half in halves]
        first, second = ([tokenizer.decode([ids[i]]).strip() for i in side] for side in sides)
        yield AttentionMap("encoder", first, second, weights[np.ix_(*sides)], "premise")
        yield AttentionMap("encoder", first, second, weights.T[np.ix_(*sides)], "hypothesis")
