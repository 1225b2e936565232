"""The matrices inside a model for one pair, with the premise's words as rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
from scipy.special import softmax

from biomtdnn.data.examples import Example
from biomtdnn.features.knowledge.interaction import LinkedWords, attention, interaction_matrix
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.words.word_pairs import SentenceFeatures
from biomtdnn.inference.engines import Engine, Ensemble, TorchEngine
from biomtdnn.models.baselines.esim import Esim
from biomtdnn.models.baselines.layers import WordModel
from biomtdnn.models.encoders.routes import has_segments
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.text.tokens import split_words

Source = Literal["paths", "knowledge", "co-attention", "encoder"]


@dataclass(frozen=True)
class Matrix:
    source: Source
    premise: list[str]
    hypothesis: list[str]
    values: np.ndarray  # [premise, hypothesis]; for paths, their lengths, or -1 without one
    attending: Literal["premise", "hypothesis"] | None = None  # whose words share out the weights
    member: int | None = None  # of an ensemble, from 1


@torch.no_grad()
def matrices(engine: Engine, example: Example) -> list[Matrix]:
    if isinstance(engine, Ensemble):
        members = enumerate(engine.members, 1)
        return [replace(found, member=number) for number, one in members for found in matrices(one, example)]
    if engine.manifest.hypothesis_only:
        return []
    found = list(_knowledge_branch(engine, example)) if engine.manifest.model == "mtdnn" else []
    if isinstance(engine, TorchEngine):
        model, features = engine.system.model.eval(), engine.featurizer([example])
        if isinstance(model, WordModel) and isinstance(features, SentenceFeatures):
            found += _word_model(model, features, example)
        if isinstance(model, MultiTaskModel) and isinstance(features, PieceFeatures):
            found += _encoder(model, features, engine.system.tokenizer)
    return [matrix for matrix in found if matrix.values.size]


def _knowledge_branch(engine: Engine, example: Example) -> Iterator[Matrix]:
    if linking := engine.linking:
        mentions = linking.linker.link([example.first, example.second or ""])
        first, second = (LinkedWords.of(side, engine.manifest.max_length) for side in mentions)
        distances, words = interaction_matrix(linking.terminology, first, second), (first.words, second.words)
        yield Matrix("paths", *words, distances)
        if engine.manifest.has_branch and (distances >= 0).any():
            yield Matrix("knowledge", *words, attention(distances, linking.temperature), "premise")
            yield Matrix("knowledge", *words, attention(distances.T, linking.temperature).T, "hypothesis")


def _word_model(model: WordModel, features: SentenceFeatures, example: Example) -> Iterator[Matrix]:
    batch = features.batch(np.arange(1), model.device).to(model.device)
    first = split_words(example.first)[: int(batch.premises.lengths[0])]
    second = split_words(example.second or "")[: int(batch.hypotheses.lengths[0])]
    scores: dict[Source, torch.Tensor] = {}
    if model.path_attention and batch.distances is not None:
        yield Matrix("paths", first, second, batch.distances[0].cpu().numpy())
        scores["knowledge"] = model.path_attention(batch.distances)
    if isinstance(model, Esim):
        scores["co-attention"] = model.coattention(batch)
    for source, values in scores.items():
        yield Matrix(source, first, second, softmax(values[0].cpu().numpy(), axis=1), "premise")
        yield Matrix(source, first, second, softmax(values[0].cpu().numpy(), axis=0), "hypothesis")


def _encoder(model: MultiTaskModel, features: PieceFeatures, tokenizer: Any) -> Iterator[Matrix]:
    transformer, pieces = model.encoder.transformer, features.pieces
    inputs = {"input_ids": pieces.ids.values}
    if has_segments(transformer):
        inputs["token_type_ids"] = pieces.token_types
    # The fused kernels never form the weights.
    usual = transformer.config._attn_implementation
    transformer.set_attn_implementation("eager")
    try:
        tensors = {name: torch.tensor(row, device=model.device).long()[None] for name, row in inputs.items()}
        layers = transformer(**tensors, output_attentions=True).attentions
    finally:
        transformer.set_attn_implementation(usual)
    weights = torch.cat(layers).mean((0, 1)).cpu().numpy()
    ids, split = pieces.ids.values.tolist(), int(pieces.first_lengths[0])
    marks = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    rows, columns = (
        [i for i in side if ids[i] not in marks] for side in (range(split), range(split, len(ids)))
    )
    first, second = ([tokenizer.decode([ids[i]]).strip() for i in side] for side in (rows, columns))
    yield Matrix("encoder", first, second, weights[np.ix_(rows, columns)], "premise")
    yield Matrix("encoder", first, second, weights.T[np.ix_(rows, columns)], "hypothesis")
