"""Turns a stock transformers checkpoint into an encoder and any trained head, and back again.

transformers takes seconds to import, so only a function that needs it does that.
"""

import contextlib
import copy
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.wordpieces import end_texts_with_a_mark
from biomtdnn.models.encoders.configs import load_config
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.encoders.hub import load_part, quiet_transformers
from biomtdnn.models.encoders.stock_heads import EXPORTED_HEAD, copied_head, described_head
from biomtdnn.models.encoders.tokenizers import load_tokenizer
from biomtdnn.models.heads import HEADS, Head
from biomtdnn.models.specs import PoolerSpec


@dataclass(frozen=True)
class _StockHead:
    """Names the layers of a family's sequence classifier."""

    dense: str
    activation: str
    output: str


_ROBERTA = _StockHead("classifier.dense", "tanh", "classifier.out_proj")
_DEBERTA = _StockHead("pooler.dense", "gelu", "classifier")
_STOCK_HEADS = {
    "bert": _StockHead("bert.pooler.dense", "tanh", "classifier"),
    "albert": _StockHead("albert.pooler", "tanh", "classifier"),
    "distilbert": _StockHead("pre_classifier", "relu", "classifier"),
    "electra": _StockHead("classifier.dense", "gelu", "classifier.out_proj"),
    "megatron-bert": _StockHead("bert.pooler.dense", "tanh", "classifier"),
    "modernbert": _StockHead("head.dense", "gelu", "classifier"),
    **dict.fromkeys(("roberta", "xlm-roberta", "camembert", "mpnet"), _ROBERTA),
    **dict.fromkeys(("deberta", "deberta-v2"), _DEBERTA),
}
ENCODER_FAMILIES = frozenset(_STOCK_HEADS)


@dataclass(frozen=True)
class Pretrained:
    """A stock checkpoint, taken apart into its encoder, its tokenizer and any trained head."""

    encoder: Encoder
    tokenizer: Any
    head: Head | None  # the checkpoint's own classifier, if it was trained


def load_pretrained(name: str, packing: bool = True) -> Pretrained:
    import transformers

    with explaining_load_errors(f"the encoder '{name}'"), quiet_transformers():
        config = load_config(name)
        layout = _STOCK_HEADS.get(config.model_type)
        spec = described_head(display_name(name), config)
        auto_class, last_layer = HEADS[spec.type]["linear"].stock_layout if spec else Head.stock_layout
        family = getattr(transformers, auto_class) if layout else _bare_family(config)
        tokenizer = load_tokenizer(name, config)
        stock, report = load_part(family, name, config=config, dtype=torch.float32, output_loading_info=True)
    prefix = stock.base_model_prefix + "." if layout else ""
    missing = sorted(key for key in report["missing_keys"] if key.startswith(prefix) and "pooler" not in key)
    if missing:
        raise BiomtdnnError(f"The encoder '{name}' lacks {len(missing)} weights, such as {missing[0]}.")
    if layout is None:
        return _of_another_family(_without_pooler(stock), tokenizer, packing)

    dense, last_layer = dict(stock.named_modules()).get(layout.dense), last_layer or layout.output
    encoder = Encoder(_without_pooler(stock.base_model), _pooler_spec(config, layout), packing)
    if dense is not None:  # a model with a token head has none
        _copy(encoder.pooler.dense, dense)
    if config.model_type == "modernbert":
        _copy(encoder.pooler.norm, stock.head.norm)
    if spec is None or f"{last_layer}.weight" in report["missing_keys"]:
        return Pretrained(encoder, tokenizer, None)
    return Pretrained(encoder, tokenizer, copied_head(spec, stock.get_submodule(last_layer), config))


def _bare_family(config: Any) -> Any:
    """Give the class of the model without a head. Of T5, that is the encoder alone."""
    import transformers

    if type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING:
        return transformers.MODEL_FOR_TEXT_ENCODING_MAPPING[type(config)]
    family: Any = transformers.MODEL_MAPPING.get(type(config), None)
    if getattr(family, "main_input_name", "") != "input_ids" or getattr(config, "is_encoder_decoder", False):
        raise ValueError(f"a {config.model_type} model is neither a text encoder nor a decoder alone.")
    return family


@torch.no_grad()
def _of_another_family(transformer: Any, tokenizer: Any, packing: bool) -> Pretrained:
    """Read the token that sees the whole pair, with no layer between it and the heads."""
    first, second = transformer(torch.tensor([[5, 6, 7, 8], [5, 6, 7, 9]]))[0][:, 0]
    over: Any = "cls" if tokenizer("a").input_ids[0] in tokenizer.all_special_ids else "mean"
    if torch.allclose(first, second, atol=1e-6):  # a decoder's first token cannot see the later ones
        over, transformer.config.use_cache = "last", False
        end_texts_with_a_mark(tokenizer)
    pooler = PoolerSpec(over=over, activation="linear", dense=False)
    return Pretrained(Encoder(transformer, pooler, packing), tokenizer, None)


@torch.no_grad()
def stock_classifier(encoder: Encoder, head: Head, temperature: float) -> Any:
    """Build the family's own model for the task, with the scores that `head` gives at `temperature`."""
    import transformers

    spec, config = head.spec, copy.deepcopy(encoder.transformer.config)
    config.id2label = dict(enumerate(spec.tags or spec.task_type.outputs))
    config.label2id = {label: index for index, label in config.id2label.items()}
    # Told nothing, pipelines and CrossEncoder both put a lone score through a sigmoid.
    config.problem_type = head.problem_type
    config.sentence_transformers = {"activation_fn": "torch.nn.modules.linear.Identity"}
    own = {"texts": 1 + spec.task_type.reads_pairs, "thresholds": spec.thresholds}
    setattr(config, EXPORTED_HEAD, own)
    if config.model_type == "modernbert":
        config.classifier_bias = True
    auto_class, last_layer = head.stock_layout
    family = getattr(transformers, auto_class)
    stock = family.from_config(config, dtype=torch.float32, trust_remote_code=False)
    stock.base_model.load_state_dict(stock.base_model.state_dict() | encoder.transformer.state_dict())

    layout = _STOCK_HEADS[config.model_type]
    output = stock.get_submodule(last_layer or layout.output)
    if (dense := dict(stock.named_modules()).get(layout.dense)) is not None:
        _copy(dense, encoder.pooler.dense)
    for own, given in zip((output.weight, output.bias), head.plain_output(), strict=True):
        own.copy_(given)
    if isinstance(norm := encoder.pooler.norm, torch.nn.LayerNorm):
        # ModernBERT's norm may have no bias, so ours moves into the linear layer after it.
        stock.head.norm.weight.copy_(norm.weight)
        output.bias += output.weight @ norm.bias
    output.weight /= temperature
    output.bias /= temperature
    return stock.eval()


def load_transformer(folder: Path) -> Any:
    """Open a saved model's encoder, which has neither a head nor the stock pooler."""
    import transformers

    family = _bare_family(load_part(transformers.AutoConfig, folder))
    has_pooler = "add_pooling_layer" in inspect.signature(family).parameters
    options = {"add_pooling_layer": False} if has_pooler else {}
    transformer, report = load_part(family, folder, dtype=torch.float32, output_loading_info=True, **options)
    if report["missing_keys"]:
        raise ValueError(f"the encoder lacks {min(report['missing_keys'])}.")
    return _without_pooler(transformer)


def _without_pooler(transformer: Any) -> Any:
    if hasattr(transformer, "pooler"):
        transformer.pooler = None
    return transformer


def display_name(name: str) -> str:
    """Give a hub name, or a folder's last part. Results get shared, and a whole path says too much."""
    return Path(name).resolve().name if Path(name).is_dir() else name


@contextlib.contextmanager
def explaining_load_errors(what: str) -> Iterator[None]:
    """Turn the errors of transformers and safetensors into one message about `what`."""
    try:
        yield
    except (ImportError, OSError, ValueError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())
        if "trust_remote_code" in cause:
            cause = "it needs Python code of its own, which biomtdnn never runs. Choose another model."
        raise BiomtdnnError(f"Cannot load {what}: {cause}") from None


def _pooler_spec(config: Any, layout: _StockHead) -> PoolerSpec:
    if config.model_type == "modernbert":
        over, activation = config.classifier_pooling, config.classifier_activation
        return PoolerSpec(over=over, activation=activation, norm_epsilon=config.norm_eps)
    return PoolerSpec(activation=getattr(config, "pooler_hidden_act", layout.activation))


@torch.no_grad()
def _copy(target: Any, source: Any) -> None:
    target.weight.copy_(source.weight)
    target.bias.copy_(torch.zeros(()) if source.bias is None else source.bias)
