"""Loads and saves an encoder's tokenizer, and supplies what an old checkpoint or a decoder leaves unsaid."""

import copy
import logging
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.wordpieces import PAIR_TEMPLATE
from biomtdnn.models.encoders.hub import hub_arguments, load_part

log = logging.getLogger(__name__)

_CASED_SHARE = 0.05  # of the vocabulary; cased BERT has 0.3, and an uncased one has only its special tokens


def load_tokenizer(name: str | Path, config: Any = None) -> Any:
    """Load a tokenizer. `config` is a stock model's, which may say more than the tokenizer's own files."""
    import transformers

    options = {} if config is None else {"config": config}
    tokenizer = load_part(transformers.AutoTokenizer, name, **options)
    # Without its files transformers builds a tokenizer of special tokens alone, and says nothing.
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise BiomtdnnError(
            f"'{name}' has no usable tokenizer: it needs tokenizer.json or a vocabulary file."
        )
    if config is not None and _lower_cases_by_mistake(tokenizer, name):
        log.warning("'%s' has a cased vocabulary and no tokenizer settings, so letter case is kept.", name)
        tokenizer = load_part(transformers.AutoTokenizer, name, **options, do_lower_case=False)
    if template := getattr(config, PAIR_TEMPLATE, None):
        tokenizer.init_kwargs[PAIR_TEMPLATE] = template  # so that every saved or exported copy has it
    return tokenizer


def _lower_cases_by_mistake(tokenizer: Any, name: str | Path) -> bool:
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    if not getattr(tokenizer, "do_lower_case", False):
        return False
    stated = get_tokenizer_config(**hub_arguments(name))
    pieces = [piece for piece in tokenizer.get_vocab() if not piece.startswith("[")]
    cased = sum(piece != piece.lower() for piece in pieces)
    return "do_lower_case" not in stated and cased > _CASED_SHARE * len(pieces)


def save_tokenizer(tokenizer: Any, max_length: int, folder: Path) -> None:
    """Save a tokenizer for stock code, set to read text as this model was trained to."""
    tokenizer = copy.deepcopy(tokenizer)
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.no_truncation()
    for stale in ("max_length", "stride", "truncation_strategy", "pad_to_multiple_of"):
        tokenizer.init_kwargs.pop(stale, None)
    settings = {
        "model_max_length": max_length,
        "padding_side": "right",
        "truncation_side": "right",
        # A "[SEP]" in a note stays text, unless the model's template has one.
        "split_special_tokens": str(tokenizer.eos_token) not in tokenizer.init_kwargs.get(PAIR_TEMPLATE, ""),
    }
    for name, value in settings.items():
        setattr(tokenizer, name, value)
    tokenizer.init_kwargs |= settings
    tokenizer.save_pretrained(folder)
