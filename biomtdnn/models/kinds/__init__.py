"""The kinds of model, by the config's `model` key. `models.specs.KIND_SPECS` has a row for each."""

from biomtdnn.models.kinds.base import ModelKind
from biomtdnn.models.kinds.logistic import LogisticKind
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.kinds.words import NETWORKS, WordKind

KINDS: dict[str, type[ModelKind]] = {
    "mtdnn": TransformerKind,
    "features": LogisticKind,
    **dict.fromkeys(NETWORKS, WordKind),
}
