"""Tells a stock transformers model from a saved one, and what its head and labels are."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import model_path
from biomtdnn.models.encoders.configs import load_config
from biomtdnn.models.encoders.hub import ADAPTER
from biomtdnn.models.encoders.pretrained import ENCODER_FAMILIES, explaining_load_errors
from biomtdnn.models.encoders.stock_heads import head_beyond_classes, stock_outputs
from biomtdnn.models.manifest import MANIFEST
from biomtdnn.models.specs import HeadSpec

HEAD = "nli"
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
    path = model_path(model)
    if path.exists():
        has_config = (path / "config.json").is_file() or (path / ADAPTER).is_file()
        return has_config and not (path / MANIFEST).exists()
    # A name whose first part is a folder here is a mistyped path, and is not sent to the hub.
    hub_name = re.fullmatch(r"(\w[\w.-]*)/\w[\w.-]*(@\S+)?", path.as_posix())
    if not hub_name or Path(hub_name[1]).exists() or str(model)[0] == ".":
        problem = f"There is no folder {model}."
        raise BiomtdnnError(problem, "Give a model's folder, or a hub name as OWNER/NAME[@REVISION].")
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
        problem = f"'{name}' names its own outputs, in the order {', '.join(own)}."
        raise BiomtdnnError(problem, "Leave out the labels.")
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
