"""Runs a stock classifier on OpenVINO, the peer that the speed benchmarks measure against."""

import importlib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
import transformers

from benchmarks.measuring import Pairs
from biomtdnn.models.encoders.hub import load_part

_BATCH = 4  # pairs of like length, so that little is padded


def import_quietly(name: str) -> Any:
    os.environ["CI"] = os.environ["NNCF_CI"] = "true"  # or OpenVINO and NNCF send usage statistics
    return importlib.import_module(name)


class StockOnOpenVino:
    """One stock model's tokenizer, with the steps that take its network to OpenVINO."""

    def __init__(self, name: str) -> None:
        self._name, self._openvino = name, import_quietly("openvino")
        self._tokenizer = load_part(transformers.AutoTokenizer, name)

    def inputs(self, pairs: Pairs, kind: str = "np") -> dict[str, Any]:
        options = {"padding": True, "truncation": "only_first", "return_token_type_ids": False}
        return dict(self._tokenizer(pairs, max_length=512, return_tensors=kind, **options))

    def convert(self, examples: Pairs) -> Any:
        stock = load_part(transformers.AutoModelForSequenceClassification, self._name, dtype=torch.float32)
        return self._openvino.convert_model(stock.eval(), example_input=self.inputs(examples, "pt"))

    def predictor(self, network: Any, config: dict[str, str]) -> Callable[[Pairs], np.ndarray]:
        """Compile a converted network, or the file of one."""
        compiled = self._openvino.compile_model(network, "CPU", config)

        def predict(pairs: Pairs) -> np.ndarray:
            order = np.argsort([len(ids) for ids in self._tokenizer(pairs)["input_ids"]])
            batches = ([pairs[row] for row in order[at : at + _BATCH]] for at in range(0, len(pairs), _BATCH))
            logits = np.concatenate([compiled(self.inputs(batch))[0] for batch in batches])
            return torch.from_numpy(logits).softmax(-1).numpy()[np.argsort(order)]

        return predict
