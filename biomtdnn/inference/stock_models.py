"""Presents a stock classifier as a model of this package, with the terminology and labels asked for."""

import os
from pathlib import Path

import torch

from biomtdnn.inference.options import Options
from biomtdnn.inference.terminology_check import open_embedded, record_of
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.models import stock
from biomtdnn.models.encoders.pretrained import display_name, load_pretrained
from biomtdnn.models.kinds import ModelKind
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.manifest import KnowledgeRecord, Manifest
from biomtdnn.models.methods import METHODS
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.saved import fingerprint
from biomtdnn.models.settings import KnowledgeSettings, is_packing_on

_MAX_LENGTH = 512
_FACTS = KnowledgeSettings(method="facts")


def convert_stock(model: str | Path, options: Options, head: str | None = None) -> tuple[Manifest, ModelKind]:
    """Load a stock model in the form that can be saved or exported, with its head named `head` if given."""
    name = os.path.expanduser(model)
    manifest, method = describe_stock(name, options, head)
    parts = load_pretrained(name, is_packing_on(options.packing))
    if parts.head is None:
        raise stock.untrained_head(name)
    network = MultiTaskModel(parts.encoder, manifest.heads)
    network.head(manifest.heads[0].name).load_state_dict(parts.head.state_dict())
    max_length = min(manifest.max_length, parts.encoder.max_length)
    system = TransformerKind(network.eval(), method, max_length, False, parts.tokenizer)
    fields = {"max_length": max_length, "fingerprint": stock_fingerprint(network), **system.manifest_fields()}
    return manifest.model_copy(update=fields), system


def describe_stock(name: str, options: Options, head: str | None = None) -> tuple[Manifest, KnowledgeMethod]:
    """Make as much of a stock model's manifest as its config gives."""
    config = stock.read_config(name)
    spec = stock.stock_head(name, config, options.labels)
    knowledge = _facts(options) if spec.name == stock.HEAD and not options.wants_no_terminology else None
    terminology = knowledge.fingerprint if knowledge and not knowledge.for_checker_only else None
    manifest = Manifest(
        encoder=display_name(name),
        max_length=min(_MAX_LENGTH, getattr(config, "max_position_embeddings", _MAX_LENGTH)),
        heads=(spec.model_copy(update={"name": head or spec.name}),),
        knowledge=knowledge,
        stages=(),
        experiment=f"{display_name(name)} {terminology}",
    )
    return manifest, METHODS[manifest.method_name](_FACTS)


def _facts(options: Options) -> KnowledgeRecord:
    source = "embedded" if options.terminology is None else options.terminology
    terminology = open_embedded() if source == "embedded" else open_terminology(source, options.data)
    place = str(source if isinstance(source, str | os.PathLike) else terminology.folder)
    # On dev pairs that people labelled, facts gave a stock model no gain: results/facts/stock-dev.json.
    return record_of(place, terminology, _FACTS, for_checker_only=not options.asks_for_knowledge)


def stock_fingerprint(model: torch.nn.Module) -> str:
    """Hash the start of every tensor, which tells two trained models apart without reading gigabytes."""
    return fingerprint(*(weights.flatten()[:256].float() for weights in model.parameters()))
