"""Time a stock model on claims with their evidence, in biomtdnn, OpenVINO and ONNX Runtime.

python -m benchmarks.speed.engines > results/engines.json
"""

import argparse
import contextlib
import importlib.metadata
import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch

import biomtdnn
from benchmarks.measuring import Pairs, median_speed_up, pairs_per_second
from benchmarks.speed.export import Contender
from benchmarks.speed.stock_openvino import StockOnOpenVino, import_quietly
from biomtdnn.checking.training_data.pairs import claim_split
from biomtdnn.cli.main import guarded
from biomtdnn.inference.export.export import export_model
from biomtdnn.inference.options import Options
from biomtdnn.models.kernels import cpu_has_bf16

EXACT, BASELINE = "biomtdnn fp32", "OpenVINO defaults"
_CALIBRATION = 16  # pairs, none of which is timed


def biomtdnn_contender(model: str | Path, precision: str) -> Contender:
    loaded = biomtdnn.load(model, device="cpu", precision=precision, terminology="none")
    return lambda pairs: np.array([list(one.probabilities.values()) for one in loaded.predict(pairs)])


def openvino_contenders(name: str, calibration: Pairs) -> Iterator[tuple[str, Contender]]:
    stock = StockOnOpenVino(name)
    network = stock.convert(calibration[:2])
    yield BASELINE, stock.predictor(network, {})
    yield "OpenVINO fp32", stock.predictor(network, {"INFERENCE_PRECISION_HINT": "f32"})
    nncf = import_quietly("nncf")
    smoothing = nncf.AdvancedQuantizationParameters(
        smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=0.7)
    )
    samples = nncf.Dataset([stock.inputs([pair]) for pair in calibration])
    options = {
        "model_type": nncf.ModelType.TRANSFORMER,
        "subset_size": len(calibration),
        "advanced_parameters": smoothing,
    }
    yield "OpenVINO int8, SmoothQuant", stock.predictor(nncf.quantize(network, samples, **options), {})


def benchmark(arguments: argparse.Namespace, scratch: Path) -> dict[str, Any]:
    every = [(one.first, one.second or "") for one in claim_split("dev", None).examples]
    pairs, calibration = every[::2][: arguments.pairs], every[1::2][:: len(every) // 2 // _CALIBRATION]
    precisions = ["fp32", "int8", *(["bf16", "auto"] if cpu_has_bf16() else [])]
    contenders = {f"biomtdnn {one}": biomtdnn_contender(arguments.model, one) for one in precisions}
    contenders |= islice(openvino_contenders(arguments.model, calibration), None if arguments.others else 1)
    for form in ("fp32", "int8") if arguments.others else ():
        export_model(
            arguments.model, scratch / form, "onnx", int8=form == "int8", options=Options(terminology="none")
        )
        contenders[f"ONNX Runtime {form}"] = biomtdnn_contender(scratch / form, "fp32")
    answers = {name: predict(pairs) for name, predict in contenders.items()}  # which warms them up too
    timed = pairs[:: max(len(pairs) // arguments.timed, 1)][: arguments.timed]
    rates = pairs_per_second(contenders, timed, arguments.repeats, digits=1)
    results = {
        name: {
            "pairs_per_second": rates[name],
            "speed_up": median_speed_up(rates[name], rates[BASELINE]),
            "changed_labels": int((answers[name].argmax(1) != answers[EXACT].argmax(1)).sum()),
            "largest_probability_gap": round(float(np.abs(answers[name] - answers[EXACT]).max()), 3),
        }
        for name in contenders
    }
    return {
        "format": 1,
        "model": arguments.model,
        "threads": torch.get_num_threads(),
        "bf16_instructions": cpu_has_bf16(),
        "versions": {
            name: importlib.metadata.version(name) for name in ("torch", "openvino", "nncf", "onnxruntime")
        },
        "pairs": len(pairs),
        "timed_pairs": len(timed),
        "engines": results,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli")
    parser.add_argument("--pairs", type=int, default=200, help="on which the labels are compared")
    parser.add_argument("--timed", type=int, default=48, help="pairs in each timing")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--others", action="store_true", help="add OpenVINO's other settings and our exports")
    arguments = parser.parse_args()

    def run() -> None:
        # NNCF prints its progress to standard output.
        with tempfile.TemporaryDirectory() as scratch, contextlib.redirect_stdout(sys.stderr):
            record = benchmark(arguments, Path(scratch))
        print(json.dumps(record, indent=1))

    return guarded(run)


if __name__ == "__main__":
    sys.exit(main())
