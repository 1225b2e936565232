"""Presents a stock transformers classifier as a model of this package, with no training."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.encoders.configs import load_config
from biomtdnn.models.encoders.hub import ADAPTER
from biomtdnn.models.encoders.pretrained import (
    ENCODER_FAMILIES,
    display_name,
    explaining_load_errors,
    load_pretrained,
)
from biomtdnn.models.encoders.stock_heads import head_beyond_classes, stock_outputs
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.manifest import MANIFEST, KnowledgeRecord, Manifest
from biomtdnn.models.methods import METHODS
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.multitask import MultiTaskModel
from biomtdnn.models.saved import fingerprint
from biomtdnn.models.settings import KnowledgeSettings
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.rules.rule_set import RULES_VERSION

HEAD = "nli"
_MAX_LENGTH = 512
_FACTS = KnowledgeSettings(method="facts")
_SPELLINGS = {
    "entailment": r"entail(s|ed|ment)?|support(s|ed)?",
    "neutral": r"neutral|not?_?(enough_?)?info(rmation)?|nei",
    "contradiction": r"contradict(s|ed|ion|ory)?|refute[sd]?",
    "not_entailment": r"(not|non|no)_?entail(s|ed|ment)?",
}
_LABEL_SETS = ({"entailment", "neutral", "contradiction"}, {"entailment", "not_entailment"})


class UnnamedOutputs(BiomtdnnError):
    """A stock model whose outputs cannot be matched to the labels of inference."""


def is_stock(model: str | Path) -> bool:
    """Say whether `model` names a stock model and not a saved one. Refuse a folder that does not exist."""
    path = Path(model).expanduser()
    if path.exists():
        return (
            any((path / file).is_file() for file in ("config.json", ADAPTER))
            and not (path / MANIFEST).exists()
        )
    # A name whose first part is a folder here is a mistyped path, and is not sent to the hub.
    hub_name = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*(@\S+)?", path.as_posix())
    if not hub_name or Path(hub_name[1]).exists() or str(model)[0] == ".":
        raise BiomtdnnError(
            f"There is no folder {model}. Give a model's folder, or a hub name as OWNER/NAME[@REVISION]."
        )
    return True


def read_config(name: str) -> Any:
    with explaining_load_errors(f"the model '{name}'"):
        return load_config(name)


def stock_head(name: str, config: Any, labels: Sequence[str] | str | None = None) -> HeadSpec:
    """Describe the model's head. It is named `nli`, or else after its type."""
    head, architecture = head_beyond_classes(name, config), " ".join(config.architectures or ())
    if head is None and "TokenClassification" in architecture:
        raise BiomtdnnError(
            f"The tags of '{name}' are {', '.join(stock_outputs(config))}. A tagger needs O and tags such as "
            "B-Disease, in the scheme BIO, IO, BIOES or BILOU. Name them under id2label in config.json."
        )
    if head is None or (labels is not None and "SequenceClassification" in architecture):
        return HeadSpec(name=HEAD, type="pair", labels=_inference_labels(name, config, labels))
    if labels is not None:
        raise BiomtdnnError(f"labels is for inference models, and '{name}' has a {head.type} head.")
    if config.model_type not in ENCODER_FAMILIES:
        raise BiomtdnnError(
            f"'{name}' has a {head.type} head in the {config.model_type} family, "
            f"and such heads load only in these: {', '.join(sorted(ENCODER_FAMILIES))}."
        )
    return head.model_copy(update={"name": head.type})


def describe_stock(
    name: str,
    config: Any,
    labels: Sequence[str] | str | None,
    terminology: Terminology | None,
    places: tuple[str, ...],
) -> tuple[Manifest, KnowledgeMethod]:
    """Make the manifest of a stock model that reads facts from `terminology`, if there is one."""
    head, knowledge = stock_head(name, config, labels), None
    if terminology is not None and head.task_type.picks_one_label:
        knowledge = KnowledgeRecord(
            terminology=terminology.name,
            fingerprint=terminology.fingerprint,
            places=places,
            external_linker=False,
            shorthand=None,
            rules_version=RULES_VERSION,
            **_FACTS.model_dump(include={"method", "temperature", "width"}),
        )
    manifest = Manifest(
        encoder=display_name(name),
        max_length=min(_MAX_LENGTH, getattr(config, "max_position_embeddings", _MAX_LENGTH)),
        heads=(head,),
        knowledge=knowledge,
        stages=(),
        experiment=f"{display_name(name)} {knowledge and knowledge.fingerprint}",
    )
    return manifest, METHODS[manifest.method_name](_FACTS)


def load_stock(
    name: str, manifest: Manifest, method: KnowledgeMethod, packing: bool
) -> tuple[Manifest, TransformerKind]:
    """Load a stock model of a family that the encoder supports, and complete its manifest."""
    stock = load_pretrained(name, packing)
    if stock.head is None:
        raise untrained_head(name)
    model = MultiTaskModel(stock.encoder, manifest.heads)
    model.head(manifest.heads[0].name).load_state_dict(stock.head.state_dict())
    max_length = min(manifest.max_length, stock.encoder.max_length)
    system = TransformerKind(model.eval(), method, max_length, False, stock.tokenizer)
    fields = {"max_length": max_length, "fingerprint": stock_fingerprint(model), **system.manifest_fields()}
    return manifest.model_copy(update=fields), system


def stock_fingerprint(model: torch.nn.Module) -> str:
    """Hash the start of every tensor, which tells two trained models apart without reading gigabytes."""
    return fingerprint(*(weights.flatten()[:256].float() for weights in model.parameters()))


def untrained_head(name: str) -> BiomtdnnError:
    return BiomtdnnError(
        f"'{name}' has no trained classifier. Choose a model trained for inference, or train this one "
        f"with `biomtdnn train CONFIG encoder={name}`."
    )


def _inference_labels(name: str, config: Any, given: Sequence[str] | str | None) -> tuple[str, ...]:
    """Name the model's outputs in order. A guess at the order would silently swap verdicts."""
    if config.architectures and not any("SequenceClassification" in one for one in config.architectures):
        raise untrained_head(name)
    own = stock_outputs(config)
    written = given.split(",") if isinstance(given, str) else own if given is None else given
    labels = tuple(_usual_name(str(label)) for label in written)
    named = tuple(map(_usual_name, own))
    if set(named) in _LABEL_SETS and set(labels) == set(named) and labels != named:
        raise BiomtdnnError(
            f"'{name}' names its own outputs, in the order {', '.join(own)}. Leave out the labels."
        )
    if set(labels) in _LABEL_SETS and len(set(labels)) == len(labels) == len(own):
        return labels
    raise UnnamedOutputs(
        f"The outputs of '{name}' are called {', '.join(own)}."
        + (" The labels that you gave do not fit." if given is not None else ""),
        "If it was trained for inference, name each output in the order that its model card gives, as in "
        "--labels entailment,neutral,contradiction (in Python, labels=). "
        "Two outputs are entailment and not_entailment.",
    )


def _usual_name(label: str) -> str:
    plain = re.sub(r"[\s-]+", "_", label.strip().lower())
    return next((usual for usual, spellings in _SPELLINGS.items() if re.fullmatch(spellings, plain)), plain)
