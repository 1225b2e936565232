"""Patient text reaches only the outputs that the user asks for."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.data.invented import LABELS
from tests.tiny import PAIRS

MARK = "Zyxqwvutkj"


@pytest.fixture
def watched(tmp_path):
    """Runs commands in a new process whose home, cache and temporary folders are all under its own."""
    box = tmp_path / "box"
    kept = {name: os.environ[name] for name in ("PATH", "OMP_NUM_THREADS") if name in os.environ}
    folders = {name: box / name.lower() for name in ("HOME", "TMPDIR")}
    for folder in folders.values():
        folder.mkdir(parents=True)

    def run(*commands):
        program = [sys.executable, Path(__file__).with_name("watched.py"), MARK, tmp_path / "report.json"]
        done = subprocess.run(
            [*program, json.dumps(commands)], cwd=box, env=kept | folders, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads((tmp_path / "report.json").read_text()), done

    return run


def test_the_watcher_sees_a_leak(watched):
    report, _ = watched(
        "import contextlib, pathlib, shutil, socket",
        f"pathlib.Path.home().joinpath('kept').write_text('{MARK}'.upper())",
        f"os.mkdir('gone'); pathlib.Path('gone/removed').write_text('{MARK}'); shutil.rmtree('gone')",
        "with contextlib.suppress(OSError): socket.socket(socket.AF_UNIX).connect('nothing.sock')",
    )
    assert (report["marked"], report["network"]) == (["kept", "removed"], ["socket.connect"])


def test_marked_text_is_left_nowhere(watched, encoder, snomed, word_vectors, tmp_path):
    rows = [
        {
            "id": f"{MARK}{n}",
            "premise": f"Mr {MARK}: {a}",
            "hypothesis": f"{b[:-1]}, says {MARK}.",
            "label": label,
        }
        for n, (a, b, label) in enumerate(PAIRS)
    ]
    files = {
        "train.jsonl": "\n".join(map(json.dumps, rows[:33])),
        "dev.jsonl": "\n".join(map(json.dumps, rows[33:])),
        "task.yaml": json.dumps(
            {"type": "pair", "labels": LABELS, "splits": {"train": "train.jsonl", "dev": "dev.jsonl"}}
        ),
        "spans.jsonl": "\n".join(
            json.dumps({"text": f"Mr {MARK} {n}", "spans": [[3, 13, "name"]]}) for n in "ab"
        ),
        # An id is the user's name for a row, so adapt's report.json keeps it.
        "labelled.jsonl": "\n".join(json.dumps(row | {"id": n}) for n, row in enumerate(rows)),
        "broken.jsonl": json.dumps(rows[0])[:-9],
        "headless.csv": f"Mr {MARK} has a fever.,He is ill.\n",
        "note.txt": f"Mr {MARK} has pneumonia. No fever.",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    task, dev, note = (str(tmp_path / name) for name in ("task.yaml", "dev.jsonl", "note.txt"))
    spans, labelled = str(tmp_path / "spans.jsonl"), str(tmp_path / "labelled.jsonl")
    common = [f"tasks={task}", f"terminology={snomed}", "epochs=2", "batch_size=8"]
    good = [
        ["check", task, "--terminology", snomed],
        ["train", "finetune-open", *common, f"encoder={encoder()}", "init_from=null", "output=runs/bert"],
        [
            "train",
            "esim-knowledge",
            *common,
            f"word_vectors={word_vectors}",
            "hidden_size=8",
            "output=runs/esim",
        ],
        ["train", "finetune-facts", *common, f"encoder={encoder()}", "init_from=null", "output=runs/facts"],
        ["predict", "runs/facts/model", dev],
        ["evaluate", "runs/bert/model", task],
        ["predict", "runs/bert/model", dev, "--output", "answers.jsonl"],
        ["predict", "runs/esim/model", dev],
        ["explain", "runs/bert/model", rows[0]["premise"], rows[0]["hypothesis"], "--html", "page.html"],
        ["verify", "runs/bert/model", note, note],
        [
            "review",
            "runs/bert/model",
            dev,
            "--output=checked",
            "--note-column=premise",
            "--summary-column=hypothesis",
        ],
        ["train", "tag-bc5cdr", f"tasks={spans}", f"encoder={encoder()}", "epochs=1", "max_length=32"],
        ["predict", "runs/tag-bc5cdr/model", spans],
        ["adapt", "runs/facts/model", labelled, "--output=adapted", "epochs=1"],
        ["leaderboard", "runs"],
    ]
    bad = [
        ["predict", "runs/bert/model", str(tmp_path / "broken.jsonl")],
        ["predict", "runs/bert/model", str(tmp_path / "headless.csv")],
        ["verify", "runs/bert/model", files["note.txt"], note],
    ]
    report, done = watched(*good, *bad)
    assert report["statuses"] == [0] * len(good) + [1] * len(bad), done.stderr
    assert report["network"] == []
    reviewed = ["review.html", "summaries.csv", "unfinished.jsonl", "verdicts.csv", "verdicts.jsonl"]
    assert report["marked"] == sorted(["answers.jsonl", "page.html", "report.html", *reviewed])
    assert MARK.lower() not in done.stderr.lower()
