"""Run the CUDA tests and the training benchmark, with random weights and no network, into one file."""

import argparse
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from defusedxml import ElementTree

from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import write_text
from biomtdnn.models.devices import has_usable_gpu

_SECONDS = 570  # for both parts, which leaves time to start and to write within ten minutes
_SECONDS_TO_STOP = 10
_BENCHMARK = ("--random", "--data", "MedNLI-like", "--encoders", "BERT-base", "DeBERTa-v3", "--quick")


def run_module(arguments: list[str], seconds: float) -> str:
    """Run a Python module from the checkout, offline, and say how it ended."""
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    command, checkout = [sys.executable, "-m", *arguments], Path(__file__).parents[2]
    with subprocess.Popen(command, cwd=checkout, env=environment) as process:
        try:
            return "failed" if process.wait(seconds) else "passed"
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)  # pytest then still reports the tests that it has run
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
            process.kill()
            return "ran out of time"


def read_outcomes(report: Path) -> dict[str, str]:
    """Read each test's outcome, with its reason, from pytest's JUnit file."""
    outcomes = {}
    for case in ElementTree.parse(report).iter("testcase") if report.exists() else ():
        faults = [f"{one.tag}: {one.get('message')}" for one in case if not one.tag.startswith("system-")]
        outcomes[f"{case.get('classname')}.{case.get('name')}"] = "; ".join(faults) or "passed"
    return outcomes


def check(output: Path, scratch: Path, benchmark_options: list[str]) -> None:
    if not has_usable_gpu():
        raise BiomtdnnError(
            "PyTorch sees no CUDA GPU here. docs/reference/install.md says which build to install."
        )
    began, report, timings = time.monotonic(), scratch / "tests.xml", scratch / "bench.json"
    record: dict[str, Any] = {"format": 1, "torch": torch.__version__, "cuda": torch.version.cuda}
    record["gpus"] = [torch.cuda.get_device_name(index) for index in range(torch.cuda.device_count())]
    tests = run_module(["pytest", "-v", "-m", "cuda", f"--junitxml={report}"], 0.6 * _SECONDS)
    record["tests"] = {"outcome": tests, "each": read_outcomes(report)}
    command = ["benchmarks.speed.throughput", *_BENCHMARK, *benchmark_options, f"--output={timings}"]
    benchmark = run_module(command, _SECONDS - (time.monotonic() - began))
    record["benchmark"] = {
        "outcome": benchmark,
        **(json.loads(timings.read_text()) if timings.exists() else {}),
    }
    record["seconds"] = round(time.monotonic() - began)
    write_text(output, json.dumps(record, indent=1) + "\n")
    if {tests, benchmark} != {"passed"}:
        raise BiomtdnnError(f"The tests {tests}, and the benchmark {benchmark}. See {output}.")
    print(f"Wrote {output}.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the benchmark.")
    parser.add_argument("--output", type=Path, default=Path("runs/gpu-check.json"))
    arguments, rest = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        return guarded(lambda: check(arguments.output, Path(scratch), rest))


if __name__ == "__main__":
    sys.exit(main())
