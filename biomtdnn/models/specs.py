"""The shapes of a model's parts, as configs and saved models state them. No torch, so they load quickly."""

from typing import Literal

from pydantic import Field

from biomtdnn.data.task_spec import TypeAndLabels
from biomtdnn.settings import Settings

Kind = Literal["mtdnn", "features", "bicnn-mi", "infersent", "esim"]
Method = Literal["paper", "facts"]  # of giving a model knowledge
WORD_MODELS = ("bicnn-mi", "infersent", "esim")


class HeadSpec(TypeAndLabels):
    design: str = "linear"
    dropout: float = 0.1


class PoolerSpec(Settings):
    """Follows the encoder family's stock classifier, so that a stock head can be inherited exactly."""

    over: Literal["cls", "mean"] = "cls"
    activation: str = "tanh"
    norm_epsilon: float | None = None


class DefinitionSettings(Settings):
    bidirectional: bool = True
    attention: bool = True
    per_concept: int = Field(default=1, gt=0)
    max_length: int = Field(default=200, gt=0)


class NetworkSpec(Settings):
    """A model that reads word vectors."""

    dimension: int
    hidden_size: int
    dropout: float
    paths: bool = False  # knowledge-directed attention
    definitions: DefinitionSettings | None = None


def length_limit(kind: Kind, max_length: int) -> str:
    return f"{max_length} word pieces" if kind == "mtdnn" else f"{max_length} words a text"
