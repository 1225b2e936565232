"""Saved models with random heads, made without training."""

import numpy as np
import torch

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.models.encoders.pretrained import load_pretrained
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.manifest import KnowledgeRecord, Manifest
from biomtdnn.models.methods.base import NoKnowledge
from biomtdnn.models.methods.branch import Branch
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.saved import save_model
from biomtdnn.models.settings import KnowledgeSettings, ModelSettings
from biomtdnn.models.specs import HeadSpec
from tests.data.invented import LABELS
from tests.tiny import TEXT_PAIRS

HEADS = {
    "nli": HeadSpec(name="nli", type="pair", labels=LABELS),
    "topic": HeadSpec(name="topic", type="single", labels=("lung", "other")),
    "likeness": HeadSpec(name="likeness", type="similarity"),
    "relevance": HeadSpec(name="relevance", type="ranking", labels=("off", "on")),
    "sts.san": HeadSpec(name="sts.san", type="pair", labels=("yes", "no"), design="san"),
}
MAX_LENGTH = 80
PAIRS = [
    *TEXT_PAIRS[:20],
    ("Fever [SEP] and </s> cough, <pad> [PAD].", "The patient has a fever."),
    (" ".join(first for first, _ in TEXT_PAIRS), "The patient has a cough."),  # gets cut
    ("a", "b"),
]


def write_model(folder, encoder, heads=tuple(HEADS), terminology=None, shorthand=None, **changes):
    stock, specs = load_pretrained(encoder), [HEADS[name] for name in heads]
    settings, knowledge = KnowledgeSettings(width=8, shorthand=shorthand and str(shorthand)), None
    method = (Branch if terminology else NoKnowledge)(settings)
    method.build_module(ModelSettings(), stock.encoder.embedding_table(), None)
    if terminology:
        knowledge = KnowledgeRecord(
            terminology="invented",
            fingerprint=biomtdnn.open_terminology(terminology).fingerprint,
            places=(terminology,),
            external_linker=False,
            shorthand=shorthand and f"shorthand{shorthand.suffix}",
            temperature=1,
            width=8,
        )
    model = MultiTaskModel(stock.encoder, specs, method.module)
    torch.manual_seed(0)
    for name, weight in model.named_parameters():
        if not name.startswith("encoder.transformer."):  # biases too, which start at zero
            torch.nn.init.normal_(weight, std=0.3)
    manifest = Manifest(
        encoder="tiny",
        max_length=MAX_LENGTH,
        pooler=stock.encoder.pooler.spec,
        heads=specs,
        temperatures={name: 1.7 for name in heads if name in ("nli", "sts.san")},
        knowledge=knowledge,
        stages=(heads,),
        experiment="0",
        **changes,
    )
    system = TransformerKind(model, method, MAX_LENGTH, manifest.hypothesis_only, stock.tokenizer)
    save_model(manifest, system, folder)
    return folder


def export(*arguments):
    return main(["export", *map(str, arguments)])


def inputs_of(task):
    return [first for first, _ in PAIRS] if HEADS[task].type == "single" else PAIRS


def answers(predictor, task, inputs=None):
    """[inputs, labels] probabilities, or [inputs, 1] scores."""
    predictions = predictor.predict(inputs or inputs_of(task), task)
    return np.array([list(item.probabilities.values()) or [item.score] for item in predictions])
