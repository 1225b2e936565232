"""Runs one system, and answers each line of standard input with a line of JSON.

It is started by its path, perhaps with a release's code, so each system imports its own needs.
"""

import json
import math
import sys
import time
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from benchmarks.measuring import linux_megabytes

_WARM_UP = (
    "Doctor: Any fever?\nPatient: No, but I take aspirin 81 mg.",
    "She has a fever. She takes aspirin.",
)
_EDIT = "The patient reports pain in the right knee for the past two weeks."


def timed(action: Callable[[], object]) -> dict[str, Any]:
    began, used = time.perf_counter(), time.process_time()
    action()
    return {"seconds": time.perf_counter() - began, "cpu_seconds": time.process_time() - used}


class System:
    def peak(self) -> float:
        return linux_megabytes("VmHWM")


class Today(System):
    """This checkout's `verify` or `review`."""

    def __init__(self, model: str, method: str, **options: Any) -> None:
        import biomtdnn
        from benchmarks.speed.whole_notes.steps import Steps

        self._model = biomtdnn.load(model, device="cpu", **options)
        self._check = getattr(self._model, method)
        self._check(*_WARM_UP)
        self._steps = Steps()

    def note(self, source: str, summary: str) -> dict[str, Any]:
        with self._steps.measuring() as found:
            times = timed(lambda: self._check(source, summary))
        checked = [one for one in self._model.verify(source, summary) if one.label]  # from memory
        middle = checked[len(checked) // 2]
        edited = summary[: middle.start] + _EDIT + summary[middle.end :]
        again = timed(lambda: self._check(source, edited))
        return times | found | {"seconds_again": again["seconds"]}

    def short_rows(self, counts: list[int]) -> dict[int, int]:
        """Give the memory that is held after so many rows, each with a source of its own."""
        held = {}
        for row in range(1, max(counts) + 1):
            self._check(f"Takes aspirin {row} mg.", f"Aspirin {row} mg.")
            if row in counts:
                held[row] = round(linux_megabytes("VmRSS"))
        return held

    def about(self) -> dict[str, Any]:
        from benchmarks.speed.whole_notes.steps import matrix_rates

        return {"model": self._model.review(*_WARM_UP).model, "rates": matrix_rates()}


class Release(System):
    """The last release's `verify`, with a count of the claims that each of its readers reads."""

    def __init__(self, model: str, **options: Any) -> None:
        import biomtdnn
        from biomtdnn.inference.engines import TorchEngine

        self._model, score = biomtdnn.load(model, device="cpu", **options), TorchEngine.score
        self._first: list[Any] = []
        self._second: list[Any] = []

        def counted(engine: Any, task: str, examples: Any, *rest: Any) -> Any:
            scored, labels = score(engine, task, examples, *rest), engine.manifest.head(task).labels
            own = self._first if engine.manifest.stages else self._second
            own += [dict(zip(labels, row, strict=True)) for row in scored.scores.tolist()]
            return scored

        TorchEngine.score = counted  # type: ignore[method-assign, assignment]
        self._model.verify(*_WARM_UP)

    def note(self, source: str, summary: str) -> dict[str, Any]:
        self._first, self._second = [], []
        times = timed(lambda: self._model.verify(source, summary))
        return times | {"first_reader": self._first, "second_reader": len(self._second)}


class OpenVino(System):
    """A stock model with OpenVINO's defaults. It is handed the pairs, so it spends nothing on evidence."""

    def __init__(self, name: str, file: str) -> None:
        from benchmarks.speed.stock_openvino import StockOnOpenVino

        self._predict = StockOnOpenVino(name).predictor(file, {})
        self._predict([_WARM_UP])

    def note(self, pairs: list[list[str]], share: float) -> dict[str, Any]:
        """Time a run of like lengths from the middle, if not all pairs, and scale by their characters."""
        every = sorted(((first, second) for first, second in pairs), key=lambda pair: len("".join(pair)))
        count = math.ceil(share * len(every))
        some = every[(len(every) - count) // 2 :][:count]
        whole, part = (sum(len(text) for pair in own for text in pair) for own in (every, some))
        return {name: value * whole / part for name, value in timed(lambda: self._predict(some)).items()}


class Conversion(System):
    """Writes the file that `OpenVino` opens, in a process whose memory then counts for no system."""

    def __init__(self, name: str, file: str) -> None:
        from benchmarks.speed.stock_openvino import StockOnOpenVino, import_quietly
        from biomtdnn.files.storage import replacing

        network = StockOnOpenVino(name).convert([_WARM_UP, (_EDIT, _EDIT)])
        with replacing(Path(file).parent) as draft:
            import_quietly("openvino").save_model(network, draft / Path(file).name, compress_to_fp16=False)


def main() -> None:
    systems: dict[str, Any] = {
        "today": Today,
        "release": Release,
        "openvino": OpenVino,
        "conversion": Conversion,
    }
    system = None
    for line in sys.stdin:
        name, arguments = json.loads(line)
        with redirect_stdout(sys.stderr):
            if system is None:
                system, answer = systems[name](**arguments), None
            else:
                answer = getattr(system, name)(**arguments)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
