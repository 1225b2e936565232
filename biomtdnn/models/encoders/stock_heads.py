"""Tells from a stock model's config what type of head it has, and copies that head's weights."""

from typing import Any

import torch

from biomtdnn.data.task_types.span import ANSWER
from biomtdnn.models.heads import HEADS, Head
from biomtdnn.models.heads.tokens import as_bio
from biomtdnn.models.specs import HeadSpec

EXPORTED_HEAD = "biomtdnn_head"  # what an export's config says of its head, beyond transformers' own keys


def stock_outputs(config: Any) -> list[str]:
    return [str(config.id2label[index]) for index in range(config.num_labels)]


def described_head(name: str, config: Any) -> HeadSpec | None:
    if spec := head_beyond_classes(name, config):
        return spec
    labels = tuple(label.lower() for label in stock_outputs(config))
    return HeadSpec(name=name, type="pair", labels=labels) if len(set(labels)) == len(labels) > 1 else None


def head_beyond_classes(name: str, config: Any) -> HeadSpec | None:
    """Describe a head for entities, answers, several labels or a number. Any other gives None."""
    architecture, outputs = " ".join(config.architectures or ()), stock_outputs(config)
    own = dict(getattr(config, EXPORTED_HEAD, {}))
    if "TokenClassification" in architecture:
        plain = list(map(as_bio, outputs))
        labels = tuple(dict.fromkeys(tag[2:] for tag in plain if tag and tag != "O"))
        if not labels or "O" not in plain or None in plain:
            return None
        spec = HeadSpec(name=name, type="tagging", labels=labels, thresholds=own.get("thresholds", {}))
        is_bio = sorted(spec.task_type.outputs) == sorted(outputs)
        return spec if is_bio else spec.model_copy(update={"tags": tuple(outputs)})
    if "QuestionAnswering" in architecture:
        # Nothing in a config says whether the model learnt to give no answer, so it always gives one.
        return HeadSpec(name=name, type="span", thresholds=own.get("thresholds", {ANSWER: 0}))
    if "SequenceClassification" not in architecture:
        return None
    # sentence-transformers leaves its own key in the config of a model that scores pairs.
    is_cross_encoder = any(key.startswith(("sbert_ce", "sentence_transformers")) for key in config.to_dict())
    own.setdefault("texts", 2 if is_cross_encoder else 1)
    if config.problem_type == "multi_label_classification":
        return HeadSpec(name=name, type="multilabel", labels=tuple(outputs), **own)
    return HeadSpec(name=name, type="regression", **own) if len(outputs) == 1 else None


@torch.no_grad()
def copied_head(spec: HeadSpec, layer: Any, config: Any) -> Head:
    """Make a head with the weights of a stock model's last layer, whose outputs may be in another order."""
    head = HEADS[spec.type]["linear"](spec, layer.in_features)
    stock, own = stock_outputs(config), spec.tags or spec.task_type.outputs
    order = [stock.index(name) for name in own] if set(own) == set(stock) else list(range(len(own)))
    head.output.weight.copy_(layer.weight[order])
    head.output.bias.copy_(torch.zeros(()) if layer.bias is None else layer.bias[order])
    return head
