"""Keeps the stock classifier that `verify` consults: as a copy in the model's folder, or by a pinned name."""

from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.models import stock
from biomtdnn.models.encoders.hub import is_pinned, load_part
from biomtdnn.models.encoders.pretrained import explaining_load_errors
from biomtdnn.models.encoders.tokenizers import load_tokenizer

FOLDER = "second-reader"


def require_usable(name: str) -> None:
    """Refuse a model whose labels are not those of inference, before any training."""
    if stock.stock_head(name, stock.read_config(name)).name != stock.HEAD:
        raise BiomtdnnError(f"'{name}' is not a model for inference, which second_reader must be.")


def place_of(name: str, model_folder: Path) -> str | Path:
    """Say where a saved model's own second reader is."""
    return name if is_pinned(name) and not (model_folder / FOLDER).exists() else model_folder / FOLDER


def save_second_reader(name: str, model_folder: Path) -> None:
    import transformers

    if is_pinned(name):
        return
    config = stock.read_config(name)
    with explaining_load_errors(f"the second reader '{name}'"):
        tokenizer = load_tokenizer(name, config)
        model = load_part(transformers.AutoModelForSequenceClassification, name, config=config, dtype="auto")
    for part in (model, tokenizer):
        part.save_pretrained(model_folder / FOLDER)
