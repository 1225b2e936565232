"""Says where a check's time goes, and how much of it the processor spends multiplying matrices."""

import time
import timeit
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest.mock import patch

import torch
from torch.nn.modules.module import register_module_forward_hook

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.omissions.finder import OmissionFinder
from biomtdnn.inference.engines import TorchEngine
from biomtdnn.models.input_reader import InputReader
from biomtdnn.models.int8 import cpu_has_int8
from biomtdnn.models.kernels import Linear, cpu_has_bf16
from biomtdnn.models.omissions_model import COVERAGE_TASK, FACTS_TASK
from biomtdnn.models.sentence_encoder import SentenceEncoder

_STEPS: dict[str, tuple[type, str]] = {
    "reading the source": (Checker, "read"),
    "sentence encoder": (SentenceEncoder, "read"),
    "evidence and comparisons": (NoteEvidence, "windows"),
    "facts and word pieces": (InputReader, "__call__"),
    "omissions, outside the networks": (OmissionFinder, "find"),
}
_NETWORKS = {FACTS_TASK: "network, the source's facts", COVERAGE_TASK: "network, their coverage"}
_PRECISIONS = {"Linear": "fp32", "FrozenLinear": "bf16", "Int8Linear": "int8"}  # by the layer's class
_SIDE = 1536  # of the square matrices that show the processor's rate


class Steps:
    """Times the steps of a check. A step's time leaves out that of the steps inside it."""

    def __init__(self) -> None:
        self._running, self._since, self._found = ["the rest"], 0.0, dict[str, Any]()

    @contextmanager
    def measuring(self) -> Iterator[dict[str, Any]]:
        """Yield the seconds by step, the linear layers' operations by precision, and the claims' pairs."""
        self._found = {"steps": defaultdict(float), "operations": defaultdict(int), "pairs": []}
        score = TorchEngine.score

        def scoring(engine: Any, task: str, examples: Any) -> Any:
            if task not in _NETWORKS:
                self._found["pairs"] += [(one.first, one.second) for one in examples]
            return self._timed(_NETWORKS.get(task, "network, the claims"), score)(engine, task, examples)

        with ExitStack() as wrappers:
            for step, (owner, name) in _STEPS.items():
                wrappers.enter_context(patch.object(owner, name, self._timed(step, getattr(owner, name))))
            wrappers.enter_context(patch.object(TorchEngine, "score", scoring))
            wrappers.enter_context(register_module_forward_hook(self._count))
            self._since = time.perf_counter()
            yield self._found
            self._settle()

    def _timed(self, step: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any) -> Any:
            self._settle()
            self._running.append(step)
            result = function(*arguments)
            self._settle()
            self._running.pop()
            return result

        return timed

    def _settle(self) -> None:
        before, self._since = self._since, time.perf_counter()
        self._found["steps"][self._running[-1]] += self._since - before

    def _count(self, layer: torch.nn.Module, inputs: Any, output: Any) -> None:
        if precision := _PRECISIONS.get(type(layer).__name__):
            self._found["operations"][precision] += 2 * output.numel() * inputs[0].shape[-1]


@torch.no_grad()
def matrix_rates() -> dict[str, float]:
    """Give the most operations a second that one large product reaches, in each precision that is native."""
    square, layer = torch.randn(_SIDE, _SIDE), Linear(_SIDE, _SIDE)
    products: dict[str, Callable[[], object]] = {"fp32": lambda: layer(square)}
    if cpu_has_bf16():
        half = square.bfloat16()
        products["bf16"] = lambda: half @ half
    if cpu_has_int8():
        rows = torch.ops.onednn.qlinear_prepack(square.to(torch.int8), [_SIDE, _SIDE])
        weights = (rows, torch.ones(_SIDE), torch.zeros(_SIDE, dtype=torch.long), None)
        inputs: tuple[object, ...] = (
            square.abs().to(torch.uint8),
            1.0,
            0,
            *weights,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        products["int8"] = lambda: torch.ops.onednn.qlinear_pointwise(*inputs)
    return {
        name: 2 * _SIDE**3 / min(timeit.repeat(one, number=1, repeat=8)) for name, one in products.items()
    }
