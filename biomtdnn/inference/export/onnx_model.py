"""Runs an ONNX export with onnxruntime, on batches of examples with similar lengths."""

import importlib.util
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.packing import group_by_length
from biomtdnn.features.pieces.windows import WindowFeatures
from biomtdnn.features.pieces.wordpieces import Pieces, WordPieces
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.models.encoders.pretrained import explaining_load_errors
from biomtdnn.models.encoders.tokenizers import load_tokenizer
from biomtdnn.models.manifest import Manifest

GRAPH, TOKENIZER = "model.onnx", "tokenizer"

_SLOTS = 512  # of a batch, padding included: a CPU is quickest while a layer's activations fit its cache
_EMPTY_SLOTS = 32  # beyond which another batch is cheaper


def require_onnx(*packages: str) -> None:
    """Refuse to go on without these packages. Call this before importing any of them."""
    if missing := [name for name in packages if importlib.util.find_spec(name) is None]:
        problem = f"ONNX models need {', '.join(missing)}."
        raise BiomtdnnError(problem, "In biomtdnn's folder, run: pip install '.[onnx]'")
    # onnxruntime reports to its maker by default, and starts to when it is first imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def output_name(task: str) -> str:
    return f"scores.{task}"


def padded_inputs(pieces: Pieces, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Pad the given rows into every input that a graph may read of the text."""
    lengths, places = pieces.ids.lengths(rows), pieces.ids.places(rows)
    real = np.arange(lengths.max()) < lengths[:, None]
    ids, types = np.zeros((2, *real.shape), np.int64)
    ids[real], types[real] = pieces.ids.values[places], pieces.token_types[places]
    return {
        "input_ids": ids,
        "attention_mask": real.astype(np.int64),
        "token_type_ids": types,
        "premise_length": pieces.first_lengths[rows].astype(np.int64),
    }


class OnnxModel:
    """An exported graph, opened in onnxruntime together with its tokenizer."""

    def __init__(self, manifest: Manifest, folder: Path, reads_knowledge: bool) -> None:
        self._session = _open_session(folder / GRAPH)
        with explaining_load_errors(f"the model {folder}"):
            self.pieces = WordPieces(load_tokenizer(folder / TOKENIZER), manifest.max_length)
        self._inputs = [item.name for item in self._session.get_inputs()]
        self._widths = {item.name: item.shape[-1] for item in self._session.get_outputs()}
        heads = {output_name(head.name) for head in manifest.heads}
        if heads != set(self._widths) or ("knowledge" in self._inputs) != reads_knowledge:
            raise BiomtdnnError(f"{folder / GRAPH} belongs to another model. Export this one again.")

    def score(self, task: str, features: PieceFeatures, progress: bool = False) -> np.ndarray:
        """Give the head's calibrated scores, as [examples, outputs]."""
        lengths = features.pieces.ids.lengths()
        by_token = isinstance(features, WindowFeatures)
        width = self._widths[output_name(task)]
        scores = np.empty(len(lengths), object) if by_token else np.empty((len(lengths), width), np.float32)
        with ProgressBar(task, len(scores), shown=progress, delay=2) as bar:
            for rows in batches_of_similar_length(lengths):
                inputs = padded_inputs(features.pieces, rows)
                if features.knowledge:
                    inputs["knowledge"] = features.knowledge.vectors(rows).numpy()
                found = self.run(task, inputs)
                for row, own in zip(rows, found, strict=True):
                    scores[row] = own[: lengths[row]] if by_token else own
                bar.advance(len(rows))
        return scores

    def run(self, task: str, inputs: dict[str, np.ndarray]) -> np.ndarray:
        return self._session.run([output_name(task)], {name: inputs[name] for name in self._inputs})[0]


def batches_of_similar_length(lengths: np.ndarray) -> list[np.ndarray]:
    return group_by_length(lengths, _EMPTY_SLOTS, _SLOTS)


def _open_session(path: Path) -> Any:
    require_onnx("onnxruntime")
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the caller's program imported it first
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()  # it would ignore OMP_NUM_THREADS
    options.log_severity_level = 3  # errors alone
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # its errors have no base class of their own
        raise BiomtdnnError(f"Cannot load {path}: {' '.join(str(error).split())}") from None
