"""Time the checker on whole notes against their transcripts, beside the last release and OpenVINO.

python -m benchmarks.speed.whole_notes --release CHECKOUT --release-model FOLDER > results/whole-notes.json

Each system has a process of its own, and they take turns note by note. It needs Linux and the `bench` extra.
"""

import argparse
import compileall
import json
import os
import statistics
import sys
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from benchmarks.measuring import turn_order
from benchmarks.speed.whole_notes.processes import HERE, Worker, run
from benchmarks.speed.whole_notes.workload import FIRST_CLAIM, FIRST_SOURCE, NOTES, STOCK, whole_notes
from biomtdnn.cli.main import guarded

VERIFY, REVIEW, RELEASE = "verify", "review", "release's verify"
Answers = list[dict[str, Any]]  # one for each note


def converted(size: str, work: Path) -> Path:
    if not (file := work / f"openvino-{size}" / "model.xml").exists():
        with Worker(HERE, "conversion", name=STOCK[size], file=file):
            pass
    return file


def time_notes(arguments: argparse.Namespace) -> dict[str, Any]:
    notes, given = whole_notes(arguments.notes), {"model": arguments.model, **_options(arguments)}
    shares = {
        size: share
        for size, share in (("base", 1), ("large", arguments.large_share))
        if size in arguments.stock
    }
    files = {size: converted(size, arguments.work) for size in shares}
    with ExitStack() as running:
        own = {
            name: running.enter_context(Worker(HERE, "today", method=name, **given))
            for name in (VERIFY, REVIEW)
        }
        if arguments.release:
            own[RELEASE] = running.enter_context(
                Worker(arguments.release, "release", model=arguments.release_model)
            )
        peers = {
            size: running.enter_context(Worker(HERE, "openvino", name=STOCK[size], file=file))
            for size, file in files.items()
        }
        answers: dict[str, Answers] = {name: [] for name in own | peers}
        for turn, note in enumerate(notes):
            print(f"Note {turn + 1} of {len(notes)}.", file=sys.stderr)
            for name in turn_order(own, turn):
                answers[name].append(own[name].ask("note", source=note.transcript, summary=note.text))
            for size in turn_order(peers, turn):
                answers[size].append(
                    peers[size].ask("note", pairs=answers[VERIFY][-1]["pairs"], share=shares[size])
                )
        systems = {
            name: _times(answers[name], answers.get(RELEASE)) | {"peak_megabytes": round(worker.ask("peak"))}
            for name, worker in (own | peers).items()
        }
        held = own[REVIEW].ask("short_rows", counts=arguments.rows) if arguments.rows else {}
        about = own[REVIEW].ask("about")
    for name in (VERIFY, REVIEW):
        systems[name] |= _parts(answers[name], about["rates"])
    for size, share in shares.items():
        systems[f"stock {size} on OpenVINO"] = systems.pop(size) | {"share_of_pairs_timed": share}
    if arguments.release:
        claims = sum(len(one["first_reader"]) for one in answers[RELEASE])
        second = sum(one["second_reader"] for one in answers[RELEASE])
        systems[RELEASE] |= {"pairs": claims, "share_to_second_reader": round(second / claims, 3)}
    return {
        "model": about["model"],
        "notes": [f"{one.visit}/{one.system}" for one in notes],
        "characters_a_note": round(statistics.mean(len(one.text) for one in notes)),
        "characters_a_transcript": round(statistics.mean(len(one.transcript) for one in notes)),
        "billion_operations_a_second": {name: round(rate / 1e9) for name, rate in about["rates"].items()},
        "systems": systems,
        "megabytes_after_short_rows": held,
    }


def _options(arguments: argparse.Namespace) -> dict[str, str]:
    return {name: value for name in ("precision", "second_reader") if (value := getattr(arguments, name))}


def _total(answers: Answers, field: str = "seconds") -> float:
    return sum(one[field] for one in answers)


def _times(answers: Answers, release: Answers | None) -> dict[str, Any]:
    return {
        "seconds_a_note": round(_total(answers) / len(answers), 2),
        "cpu_seconds_a_note": round(_total(answers, "cpu_seconds") / len(answers), 2),
        "seconds_by_note": [round(one["seconds"], 2) for one in answers],
        "speed_up_over_release": release and round(_total(release) / _total(answers), 2),
    }


def _parts(answers: Answers, rates: dict[str, float]) -> dict[str, Any]:
    """The share of the matrix rate is the time that the linear layers would take at it, over the whole."""
    steps, at_full_rate = Counter[str](), 0.0
    for one in answers:
        steps.update(one["steps"])
        at_full_rate += sum(count / rates[precision] for precision, count in one["operations"].items())
    return {
        "pairs": sum(len(one["pairs"]) for one in answers),
        "seconds_by_step": {step: round(seconds / len(answers), 2) for step, seconds in steps.most_common()},
        "share_of_matrix_rate": round(at_full_rate / _total(answers), 2),
        "seconds_after_one_edit": round(_total(answers, "seconds_again") / len(answers), 2),
        "share_after_one_edit": round(_total(answers, "seconds_again") / _total(answers), 3),
    }


def cold_starts(arguments: argparse.Namespace) -> dict[str, list[float]]:
    """Time `biomtdnn verify` until its first verdict. The files are in the system's cache by now."""
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in _options(arguments).items()]
    systems = {VERIFY: (HERE, arguments.model, flags)}
    if arguments.release:
        systems[RELEASE] = (arguments.release, arguments.release_model, [])
    seconds: dict[str, list[float]] = {name: [] for name in systems}
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "source.txt"), Path(folder, "summary.txt")
        for file, text in zip(files, (FIRST_SOURCE, FIRST_CLAIM), strict=True):
            file.write_text(text, encoding="utf-8")
        for turn in range(arguments.starts):
            for name in turn_order(systems, turn):
                checkout, model, own = systems[name]
                seconds[name].append(round(run(checkout, "verify", model, *files, "--device=cpu", *own), 2))
    return seconds


def benchmark(arguments: argparse.Namespace) -> None:
    for checkout in filter(None, (HERE, arguments.release)):  # as installing does, so that no start compiles
        compileall.compile_dir(checkout / "biomtdnn", quiet=2)
    record = {"format": 1, "cores": len(os.sched_getaffinity(0)), **time_notes(arguments)}
    print(json.dumps(record | {"seconds_to_first_verdict": cold_starts(arguments)}, indent=1))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--model", default="checker")
    add("--precision", help="default: the model's own")
    add("--second-reader", metavar="MODEL", help="default: the model's own")
    add("--release", metavar="CHECKOUT", type=Path, help="the last release's code")
    add("--release-model", metavar="FOLDER", help="its `notes` model, or the one that stand_in.py builds")
    add("--notes", type=int, default=NOTES)
    add("--stock", nargs="*", choices=STOCK, default=list(STOCK), help="the models to run on OpenVINO")
    add("--large-share", type=float, default=0.2, help="of each note's pairs, for the large one")
    add("--rows", nargs="*", type=int, default=[100, 1000], help="short rows, after which memory is read")
    add("--starts", type=int, default=3, help="cold starts of each")
    add(
        "--work", metavar="FOLDER", type=Path, default=Path("runs/whole-notes"), help="keeps converted models"
    )
    arguments = parser.parse_args()
    if bool(arguments.release) != bool(arguments.release_model):
        parser.error("Give --release and --release-model together.")
    return guarded(lambda: benchmark(arguments))


if __name__ == "__main__":
    sys.exit(main())
