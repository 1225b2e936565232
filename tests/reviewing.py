"""Rows and helpers for the tests of review and serve."""

import contextlib
import csv
import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from types import SimpleNamespace

from biomtdnn.checking.findings import Completeness, Omission
from biomtdnn.cli.main import main

NOTE = " \U0001f600 Has a fever.\r\nDenies cough. </script><b>Takes</b> warfarin 5 mg daily."
SUMMARY = "She has a fever. She takes warfarin 50 mg daily."


def write_table(path, rows, header=("id", "note", "summary")):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([header, *rows])
    return path


def numbered_rows(count):
    return [
        (f"r{number}", f"Has a fever. Walked {number} metres.", "She has a fever.") for number in range(count)
    ]


def review(model, table, folder, *flags):
    assert main(["review", str(model), str(table), "--output", str(folder), *flags]) == 0
    return [json.loads(line) for line in (folder / "verdicts.jsonl").read_text().splitlines()]


@contextlib.contextmanager
def serving(model, key=""):
    """Run the serve command on a free port of loopback."""
    command = [sys.executable, "-m", "biomtdnn", "serve", model, "--port=0"]
    environment = os.environ | {"BIOMTDNN_API_KEY": key}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(line for line in process.stderr if line.startswith("Listening")).split()[-1]
            port = int(url.rstrip("/").rpartition(":")[2])

            def get(path):
                with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
                    connection.request("GET", path)
                    return connection.getresponse().read().decode()

            yield SimpleNamespace(process=process, url=url, port=port, get=get)
        finally:
            process.kill()


class AllergyFinder:
    """Stands in for a model for omissions. The one fact that matters is an allergy to penicillin."""

    def find(self, source, statements):
        is_kept = any("penicillin" in statement for statement in statements)
        lack = Omission("Allergic to penicillin.", 0, 23, None, "allergy", "major", 0.9)
        return Completeness(() if is_kept else (lack,), float(is_kept))


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))
