"""Measure the peak memory of reading a bulk FHIR export of short, invented notes. Linux only.

python -m benchmarks.speed.note_stream
"""

import base64
import json
import multiprocessing
import tempfile
import time
from pathlib import Path

from benchmarks.measuring import linux_megabytes
from biomtdnn.data.notes.note_files import stream_notes
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.data.notes.reading import read_notes


def write_export(path: Path, count: int) -> None:
    with path.open("w", encoding="utf-8") as export:
        for number in range(count):
            text = f"Visit {number}. " + "No fever or cough. Takes metformin 500 mg twice a day. " * 5
            attachment = {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}
            resource = {
                "resourceType": "DocumentReference",
                "id": f"note-{number}",
                "date": "2024-03-04T10:00:00Z",
                "subject": {"reference": f"Patient/{number // 10}"},
                "content": [{"attachment": attachment}],
            }
            export.write(json.dumps(resource) + "\n")


def measure(path: Path, way: str) -> dict[str, object]:
    start = time.process_time()
    if way == "read_notes":
        count = len(read_notes(path))
    else:
        count = sum(isinstance(outcome, FoundNote) for outcome in stream_notes(path))
    seconds, peak = time.process_time() - start, linux_megabytes("VmHWM")
    return {"way": way, "notes": count, "cpu_seconds": round(seconds, 1), "peak_mb": round(peak, 1)}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "DocumentReference.ndjson"
        for count in (10_000, 100_000):
            write_export(path, count)
            for way in ("stream_notes", "read_notes"):
                with multiprocessing.get_context("spawn").Pool(1) as fresh:  # so that each peak is its own
                    print(json.dumps(fresh.apply(measure, (path, way))))


if __name__ == "__main__":
    main()
