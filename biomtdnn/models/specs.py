"""Says what each kind of model and knowledge method allows, and describes a model's parts.

Nothing here needs torch, so a config is checked at once.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from biomtdnn.data.task_spec import TypeAndLabels
from biomtdnn.settings import Settings, one_of, require_choice
from biomtdnn.settings.entry_points import KNOWLEDGE_METHOD, PartTable


@dataclass(frozen=True)
class KindSpec:
    """A row about one kind of model. Its code is in `models.kinds.KINDS`, under the same name."""

    title: str | None  # on the leaderboard; None names a model by its training stages
    task_types: tuple[str, ...] | None = ("pair", "similarity", "ranking")  # None allows all
    default_encoder: str = "google-bert/bert-base-uncased"
    length_unit: str = "words a text"  # what max_length counts
    reads_word_vectors: bool = False
    has_hidden_size: bool = False
    has_token_vectors: bool = False  # which heads such as SAN need
    trains_by_gradient: bool = True
    exports: bool = False


@dataclass(frozen=True)
class MethodSpec:
    """A row about one knowledge method. Its code is in `models.methods.METHODS`, under the same name."""

    title: str  # added to a system's name on the leaderboard
    setting: str  # the value of `knowledge.method` that chooses it
    kinds: tuple[str, ...]
    reads_word_vectors: bool = False
    reads_definitions: bool = False  # then the `definitions` key must be set too


_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
KIND_SPECS = {
    "mtdnn": KindSpec(None, None, length_unit="word pieces", has_token_vectors=True, exports=True),
    "features": KindSpec("Features", ("pair",), _SENTENCE_ENCODER, trains_by_gradient=False),
    "bicnn-mi": KindSpec("Bi-CNN-MI", reads_word_vectors=True),
    "infersent": KindSpec("InferSent", reads_word_vectors=True, has_hidden_size=True),
    "esim": KindSpec("ESIM", reads_word_vectors=True, has_hidden_size=True),
}
NO_KNOWLEDGE = "none"
_BUILT_IN_METHODS = {
    NO_KNOWLEDGE: MethodSpec("", "paper", kinds=()),
    "branch": MethodSpec(" + knowledge", "paper", ("mtdnn",), reads_word_vectors=True),
    "facts": MethodSpec(" + facts", "facts", ("mtdnn",)),
    "relations": MethodSpec(" + relations", "relations", ("mtdnn",)),
    "word-paths": MethodSpec(" + knowledge", "paper", ("infersent", "esim")),
    "definitions": MethodSpec(" + definitions", "paper", ("esim",), reads_definitions=True),
}
METHOD_SPECS = PartTable(
    KNOWLEDGE_METHOD, lambda name, code: MethodSpec(f" + {name}", name, code.models), _BUILT_IN_METHODS
)
KindName = Annotated[str, one_of(KIND_SPECS)]


def method_settings() -> list[str]:
    """List the built-in values of `knowledge.method`."""
    return list(dict.fromkeys(row.setting for row in METHOD_SPECS.values()))


def require_method(setting: str) -> str:
    """Check a config's `knowledge.method`, and import it if it is a researcher's own."""
    if setting in METHOD_SPECS or setting in method_settings():
        return require_choice(setting, method_settings())
    KNOWLEDGE_METHOD.load(setting, method_settings())
    return setting


def method_name(kind: str, setting: str, has_definitions: bool) -> str:
    """Find the method that a config or a manifest asks for. Raise ValueError if this kind lacks it."""
    asked = (setting, has_definitions)
    table = {setting: METHOD_SPECS[setting]} if KNOWLEDGE_METHOD.found(setting) else METHOD_SPECS
    if table is not METHOD_SPECS and has_definitions:
        raise ValueError(f"definitions cannot go with knowledge.method={setting}.")
    rows = {name: row for name, row in table.items() if (row.setting, row.reads_definitions) == asked}
    if found := next((name for name, row in rows.items() if kind in row.kinds), None):
        return found
    key = "definitions" if has_definitions and rows else f"knowledge.method={setting}"
    kinds = [other for row in table.values() if row.setting == setting for other in row.kinds]
    kinds = [other for row in rows.values() for other in row.kinds] or kinds
    raise ValueError(f"{key} needs model={' or '.join(dict.fromkeys(kinds))}, not {kind}.")


class HeadSpec(TypeAndLabels):
    """The description of one head: its task's name, type and labels, and its design."""

    design: str = "linear"
    dropout: float = 0.1
    tags: tuple[str, ...] = ()  # a stock tagger's own outputs, where they are not plain BIO


class PoolerSpec(Settings):
    """The shape of a pooler. It follows the family's own, so that a stock head can be inherited."""

    over: Literal["cls", "mean", "last"] = "cls"
    dense: bool = True
    activation: str = "tanh"
    norm_epsilon: float | None = None


ADAPTER_HEADS = 4  # of attention


class AdapterSpec(Settings):
    """The config keys under `adapter`, which describe a small network that trains beside a frozen encoder."""

    layers: tuple[PositiveInt, ...] = ()  # of the encoder, from 1; the top one is always read
    width: int = Field(default=128, gt=0, multiple_of=ADAPTER_HEADS)
    depth: int = Field(default=2, gt=0)
    dropout: float = Field(default=0.2, ge=0, lt=1)
    neighbours: int = Field(default=0, ge=0)  # the parts on each side that a convolution reads, in each layer
    int8: bool = False  # whether the encoder runs in int8 on a CPU that can, in training and by default
    cues: tuple[str, ...] = ()  # the names of those that it reads, where a row has them


class DefinitionSettings(Settings):
    """The config keys under `definitions`, which say how ESIM reads a concept's definitions."""

    bidirectional: bool = True
    attention: bool = True
    per_concept: int = Field(default=1, gt=0)
    max_length: int = Field(default=200, gt=0)


class NetworkSpec(Settings):
    """The sizes and optional parts of a network that reads word vectors."""

    dimension: int
    hidden_size: int
    dropout: float
    paths: bool = False  # knowledge-directed attention
    definitions: DefinitionSettings | None = None
