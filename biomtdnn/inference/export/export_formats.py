"""Writes each export format. A writer opens its files again, and returns their error on trial pairs."""

import contextlib
import logging
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.calibration import apply_temperature
from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceBatch
from biomtdnn.features.pieces.packing import pack
from biomtdnn.features.pieces.wordpieces import WordPieces, stock_input
from biomtdnn.inference.export.int8 import quantise
from biomtdnn.inference.export.onnx_model import GRAPH, TOKENIZER, OnnxModel, output_name, padded_inputs
from biomtdnn.inference.export.padded import PaddedModel
from biomtdnn.models.encoders.hub import load_part, quiet_transformers
from biomtdnn.models.encoders.pretrained import stock_classifier
from biomtdnn.models.encoders.routes import has_segments
from biomtdnn.models.encoders.tokenizers import load_tokenizer, save_tokenizer
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.specs import HeadSpec

log = logging.getLogger(__name__)

TOLERANCE = 1e-4
_OPSET = 18
# Invented, and of unlike lengths, so that padding is tried too.
_TRIALS = (
    ("No fever.", "Febrile."),
    ("CXR shows right lower lobe pneumonia, and she was started on ceftriaxone.", "She has a lung disease."),
    ("He denies chest pain but was diaphoretic.", "The patient was sweating."),
    ("Creatinine rose from 1.1 to 3.4 over two days.", "Kidney function is normal."),
)
_ALL = range(len(_TRIALS))


def write_hf(system: TransformerKind, manifest: Manifest, folder: Path) -> float:
    model, [head] = system.model, manifest.heads
    with quiet_transformers():
        temperature = manifest.temperatures.get(head.name, 1.0)
        stock_classifier(model.encoder, model.head(head.name), temperature).save_pretrained(folder)
        save_tokenizer(system.tokenizer, manifest.max_length, folder)
        stock = load_part(getattr(transformers, model.head(head.name).stock_layout[0]), folder)
        tokenizer = load_tokenizer(folder)

    # The stock tokenizer cuts otherwise, so an input that does not fit is compared whole.
    texts = [stock_input(tokenizer, example) for example in _trial_examples(head)]
    room = model.encoder.max_length
    inputs = tokenizer(texts, padding=True, truncation=True, max_length=room, return_tensors="pt")
    with torch.no_grad():
        found = stock(**inputs)
    logits = found.logits if "logits" in found else torch.stack([found.start_logits, found.end_logits], -1)
    if head.task_type.scores_tokens:
        logits = logits[inputs.attention_mask.bool()]
    scores = model.head(head.name).normalise(logits).numpy()
    return _require_close(head, scores, _own_scores(system, manifest, head, room), TOLERANCE)


def write_onnx(system: TransformerKind, manifest: Manifest, folder: Path) -> float:
    expected = [_own_scores(system, manifest, head, manifest.max_length) for head in manifest.heads]
    with quiet_transformers():
        save_tokenizer(system.tokenizer, manifest.max_length, folder / TOKENIZER)
    if manifest.knowledge:
        system.method.save(folder)
    reads_knowledge = bool(manifest.knowledge and system.method.module)
    _trace(system, manifest, reads_knowledge, folder / GRAPH)
    manifest.write(folder)

    written, gaps = OnnxModel(manifest, folder, reads_knowledge), []
    for head, own in zip(manifest.heads, expected, strict=True):
        inputs = _trial_inputs(system, head, written.pieces, _ALL)
        scores = written.run(head.name, inputs)
        if head.task_type.scores_tokens:
            scores = scores[inputs["attention_mask"] == 1]
        tolerance = TOLERANCE if manifest.onnx == "fp32" else np.inf  # int8 is judged on labelled data
        gaps.append(_require_close(head, scores, own, tolerance))
    return max(gaps)


def _trace(system: TransformerKind, manifest: Manifest, reads_knowledge: bool, path: Path) -> None:
    import onnx_ir.passes.common

    model, tokenizer = system.model, system.tokenizer
    transformer, tasks = model.encoder.transformer, [head.name for head in manifest.heads]
    padded = PaddedModel(model, tasks, manifest.temperatures).eval()
    has_types = has_segments(transformer)
    length = {0: "batch", 1: "length"}
    axes = {
        "input_ids": length,
        "attention_mask": length,
        "token_type_ids": length if has_types and "token_type_ids" in tokenizer.model_input_names else None,
        "premise_length": {0: "batch"} if padded.reads_premise_length else None,
        "knowledge": {0: "batch"} if reads_knowledge else None,
    }
    shapes = {name: axis for name, axis in axes.items() if axis}

    def trial(max_length: int, rows: Sequence[int]) -> dict[str, torch.Tensor]:
        inputs = _trial_inputs(system, manifest.heads[0], WordPieces(tokenizer, max_length), rows)
        return {name: torch.tensor(inputs[name]) for name in shapes}

    if manifest.onnx == "int8":
        quantise(transformer, lambda: [padded(**trial(manifest.max_length, [row])) for row in _ALL])
    log.info("Tracing the model.")
    with _quiet_exporter():
        program = torch.onnx.export(
            padded,
            # Fewer rows than the check has, and shorter ones, so that a size fixed by mistake is caught.
            kwargs=trial(11, _ALL[:-1]),
            input_names=list(shapes),
            output_names=[output_name(task) for task in tasks],
            dynamic_shapes=shapes,
            opset_version=_OPSET,
            verbose=False,
        )
        assert program is not None
        # Each node carries a stack trace, with this machine's paths in it.
        onnx_ir.passes.common.ClearMetadataAndDocStringPass()(program.model)
        program.save(path)


@contextlib.contextmanager
def _quiet_exporter() -> Iterator[None]:
    """Silence the exporter, whose warnings are for its own developers. Its output is checked later."""
    with contextlib.ExitStack() as restoring, warnings.catch_warnings(action="ignore"), quiet_transformers():
        for logger in map(logging.getLogger, ("torch.onnx", "onnxscript", "onnx_ir")):
            restoring.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.ERROR)
        try:
            yield
        except torch.onnx.OnnxExporterError as error:
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise BiomtdnnError(f"PyTorch cannot put this encoder into ONNX: {cause}") from None


def _trial_examples(head: HeadSpec) -> list[Example]:
    is_pair = head.task_type.reads_pairs
    return [Example("trial", first, second if is_pair else None) for first, second in _TRIALS]


def _trial_inputs(
    system: TransformerKind, head: HeadSpec, pieces: WordPieces, rows: Sequence[int]
) -> dict[str, np.ndarray]:
    inputs = padded_inputs(pieces.encode(_trial_examples(head)), np.array(rows))
    knowledge = system.method.trial_inputs(len(_TRIALS))
    return inputs if knowledge is None else inputs | {"knowledge": knowledge[np.array(rows)]}


@torch.no_grad()
def _own_scores(system: TransformerKind, manifest: Manifest, head: HeadSpec, max_length: int) -> np.ndarray:
    pieces = WordPieces(system.tokenizer, max_length).encode(_trial_examples(head))
    tokens = pack(pieces, np.array(_ALL), torch.device("cpu"))
    knowledge = system.method.trial_inputs(len(_TRIALS))
    batch = PieceBatch(tokens, None if knowledge is None else torch.from_numpy(knowledge))
    scores = system.model.scores(head.name, batch).numpy()
    return apply_temperature(scores, manifest.temperatures.get(head.name))


def _require_close(head: HeadSpec, scores: np.ndarray, expected: np.ndarray, tolerance: float) -> float:
    scores, expected = map(head.task_type.writer.values, (scores, expected))
    gap = float((np.abs(scores - expected) / np.maximum(np.abs(expected), 1)).max())
    if not gap < tolerance:  # true of NaN too
        raise BiomtdnnError(
            f"The export's {head.name} head differed from the model's by {gap:.2g}, so nothing was written. "
            "This format cannot hold this encoder: try the other, or use biomtdnn predict."
        )
    return gap
