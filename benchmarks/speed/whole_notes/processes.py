"""Starts each system in a process of its own, with this checkout's code or a release's."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError

HERE = Path(__file__).parents[3]


def start(checkout: Path, *arguments: object) -> subprocess.Popen[str]:
    """Run Python with that checkout's packages before any that are installed."""
    command = [sys.executable, "-P", *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve()), "PYTHONUNBUFFERED": "1"}
    return subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def run(checkout: Path, *arguments: object) -> float:
    """Run a `biomtdnn` command to its end, and give the seconds until its first line of output."""
    began = time.perf_counter()
    with start(checkout, "-m", "biomtdnn", *arguments) as process:
        assert process.stdout
        process.stdout.readline()
        seconds = time.perf_counter() - began
        process.stdout.read()
    if process.returncode:
        raise BiomtdnnError(f"biomtdnn {arguments[0]} failed in {checkout}.")
    return seconds


class Worker:
    """One of the systems of `worker.py`. It is idle between two calls."""

    def __init__(self, checkout: Path, system: str, **settings: object) -> None:
        self._system, self._process = system, start(checkout, Path(__file__).with_name("worker.py"))
        self.ask(system, **settings)

    def ask(self, method: str, /, **arguments: object) -> Any:
        assert self._process.stdin and self._process.stdout
        print(json.dumps([method, arguments], default=str), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise BiomtdnnError(f"The process of the system '{self._system}' failed.")
        return json.loads(line)

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()
