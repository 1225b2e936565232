"""The review command, against `verify` called row by row."""

import csv
import functools
import io
import itertools
import json
import os
import resource
import shutil
import socket
import subprocess
import sys
import threading
import tracemalloc
from dataclasses import asdict
from pathlib import Path
from unittest.mock import Mock

import pytest
import transformers

import biomtdnn
from biomtdnn.checking.batch import run
from biomtdnn.checking.findings import Claim, join_claims
from biomtdnn.cli.main import main
from biomtdnn.files.storage import exclusive_lock
from biomtdnn.reports.review import outputs, tally
from biomtdnn.reports.review.folder import FILES
from tests.reviewing import NOTE, SUMMARY, numbered_rows, review, write_table

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def model(encoder):
    return encoder("deberta-v3", nli_head=True)


def test_each_line_is_a_verdict_with_its_rows_id(model, tmp_path):
    rows = [("=1+1", NOTE, SUMMARY), ("b", "Has gout.", "-He has gout.")]
    (table := tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"ID": id, "Note": note, "Summary": text}) + "\n" for id, note, text in rows)
    )
    lines = review(model, table, tmp_path / "out", "--precision=fp32")
    expected = [(id, one) for id, note, text in rows for one in biomtdnn.load(model).verify(note, text)]
    for line, (id, verdict) in zip(lines, expected, strict=True):
        assert line.keys() == {"id", "row", "support", *asdict(verdict)}
        assert (line["id"], line["statement"], line["label"]) == (id, verdict.statement, verdict.label)
        assert line["probabilities"] == pytest.approx(verdict.probabilities, abs=1e-5)
        assert line["flagged"] == (verdict.label != "supported" or verdict.truncated)
    [cited] = lines[1]["evidence"]
    assert NOTE[cited["start"] : cited["end"]] == cited["text"]
    with (tmp_path / "out/verdicts.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert [row["id"] for row in csv.DictReader(stream)] == ["'=1+1", "'=1+1", "b"]
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == sorted(FILES)


@pytest.mark.parametrize(
    ("name", "bad", "cause"),
    [
        ("in.csv", "b,,Gout.", "the note is empty"),
        ("in.csv", "b,Gout, again.,Gout.", "this row has 4"),
        ("in.csv", "b,Gout.," + "gout " * 500, "over 2,000"),
        ("in.jsonl", '{"id": "b", "note": "Gout."}', "no field called 'summary'"),
        ("in.jsonl", '{"id": "b", "note": ["Gout."], "summary": "Gout."}', "must be text"),
        ("in.jsonl", '{"id": "b", "note"', "not valid JSON"),
    ],
    ids=range(6),
)
def test_a_row_that_cannot_be_checked_keeps_its_place(model, tmp_path, name, bad, cause):
    good = "a,Gout.,Gout." if name == "in.csv" else '{"id": "a", "note": "Gout.", "summary": "Gout."}'
    (tmp_path / name).write_text("\n".join(["id,note,summary"] * (name == "in.csv") + [good, bad, good]))
    lines = review(model, tmp_path / name, tmp_path / "out")
    assert [(line["row"], "error" in line) for line in lines] == [(1, False), (2, True), (3, False)]
    assert cause in lines[1]["error"] and lines[1]["id"] == ("2" if "JSON" in cause else "b")


def test_a_killed_review_resumes_and_checks_changed_rows_anew(model, tmp_path, monkeypatch):
    rows, check, seen = numbered_rows(30), run.check_group, []

    def watched(self, group, read):
        seen.append(group[0].number)
        if seen == [1, 9, 17, 25]:
            raise KeyboardInterrupt
        return check(self, group, read)

    monkeypatch.setattr(run, "check_group", watched)
    table = write_table(tmp_path / "in.csv", rows)
    assert main(["review", model, str(table), "--output", str(tmp_path / "out")]) == 130
    with (tmp_path / "out/unfinished.jsonl").open("a") as journal:
        journal.write('{"group": "half a li')
    rows[20] = ("changed", "Has gout.", "Gout.")
    resumed = review(model, write_table(table, rows), tmp_path / "out")
    assert seen[4:] == [17, 25]
    assert resumed == review(model, table, tmp_path / "whole")


@pytest.mark.parametrize("change", ["weights", "terminology"])
def test_another_stock_model_in_the_same_folder_starts_afresh(model, tmp_path, monkeypatch, capsys, change):
    folder, table = (
        shutil.copytree(model, tmp_path / "stock"),
        write_table(tmp_path / "in.csv", numbered_rows(1)),
    )
    with monkeypatch.context() as patch:
        patch.setattr(outputs, "write_outputs", Mock(side_effect=KeyboardInterrupt))
        assert main(["review", str(folder), str(table), "--output", str(tmp_path / "out")]) == 130
    if change == "weights":
        stock = transformers.AutoModelForSequenceClassification.from_pretrained(model)
        stock.classifier.bias.data += 1
        stock.save_pretrained(folder)
    review(folder, table, tmp_path / "out", *["--terminology=none"] * (change == "terminology"))
    assert "starts again" in capsys.readouterr().err


def test_a_claim_with_little_support_flags_its_sentence_beside_a_contradicted_one():
    claims = [
        Claim("a", 0, 1, label, {"supported": share, label: 1 - share}, ())
        for label, share in (("contradicted", 0.3), ("not stated", 0.05))
    ]
    verdict = join_claims("a", claims, False, 0)
    assert verdict.with_flag(0.1).flagged and not verdict.with_flag(0.01).flagged
    assert tally.risk([verdict]) == 0.95


def test_a_label_of_any_shape_leaves_its_row_checked(model, tmp_path):
    (tmp_path / "in.jsonl").write_text('{"note": "Gout.", "summary": "Gout.", "label": ["a", "b"]}')
    assert "error" not in review(model, tmp_path / "in.jsonl", tmp_path / "out")[0]


def test_labels_give_errors_caught_and_false_alarms(model, tmp_path, capsys):
    labels = ["Supported", "not stated", "contradiction", "faithful", "", "perhaps"]
    rows = [
        (NOTE, f"Warfarin {5 + 5 * (number % 2)} mg daily.", label) for number, label in enumerate(labels)
    ]
    table = write_table(tmp_path / "in.csv", rows, ("note", "statement", "label"))
    support = [line["probabilities"]["supported"] for line in review(model, table, tmp_path / "out")]
    out, err = capsys.readouterr()
    report = json.loads(out)
    assert report == json.loads((tmp_path / "out/review.json").read_text())
    assert (report["labelled"]["errors"], report["labelled"]["faithful"]) == (2, 2)
    for row in report["labelled"]["thresholds"]:
        flagged = [share <= row["flag_below"] for share in support]
        assert (row["errors_caught"], row["false_alarms"]) == (sum(flagged[1:3]), flagged[0] + flagged[3])
    assert "1 rows are not scored, starting with row 6" in err


def test_a_page_that_cannot_hold_every_row_keeps_those_with_most_risk(model, tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "PAGE_ROWS", 2)
    rows = [*numbered_rows(3), ("dose", NOTE, SUMMARY), ("empty", "", "Gout.")]
    review(model, write_table(tmp_path / "in.csv", rows), tmp_path / "out")
    page = (tmp_path / "out/review.html").read_text(encoding="utf-8")
    assert '"dose"' in page and '"empty"' in page and '"r0"' not in page and "the 2 with most risk" in page


def refusal(capsys, model, table, folder, *flags):
    assert main(["review", str(model), str(table), "--output", str(folder), *flags]) == 1
    return capsys.readouterr().err


def give(content, way, path, monkeypatch):
    """Offer the content as a file, a named pipe or standard input, and return the command's argument."""
    if way == "input":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return "-"
    if way == "pipe":
        os.mkfifo(path)
        threading.Thread(target=path.write_bytes, args=[content], daemon=True).start()
    else:
        path.write_bytes(content)
    return path


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("way", ["file", "pipe", "input"])
@pytest.mark.parametrize(
    ("last", "cause"), [(b"Caf\xe9.,Gout.", "--encoding cp1252"), (b'"Gout.,Gout.', "quotation mark")]
)
def test_a_fault_in_the_last_row_is_refused_before_the_model_is_opened(
    tmp_path, capsys, monkeypatch, way, last, cause
):
    table = give(b"note,summary\n" + b"Gout.,Gout.\n" * 98 + last, way, tmp_path / "in.csv", monkeypatch)
    message = refusal(capsys, tmp_path / "no model", table, tmp_path / "out")
    assert "line 100" in message and cause in message and not (tmp_path / "out").exists()


def test_a_file_is_read_to_its_end_without_being_held(tmp_path, capsys):
    (table := tmp_path / "in.csv").write_bytes(
        b"note,summary\n" + (b"Gout." * 4000 + b",a\n") * 500 + b"\xe9"
    )
    tracemalloc.start()
    message = refusal(capsys, tmp_path / "no model", table, tmp_path / "out")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "line 502" in message and peak < table.stat().st_size / 3


@pytest.mark.parametrize("way", ["file", "pipe", "input"])
def test_a_table_is_read_in_the_encoding_that_is_named(model, tmp_path, monkeypatch, capsys, way):
    content = "A title\nnote,summary\nHas Ménière disease.,Has Ménière disease.\n".encode("cp1252")
    table = give(content, way, tmp_path / "in.csv", monkeypatch)
    [line] = review(model, table, tmp_path / "out", "--encoding=cp1252")
    assert (
        line["statement"] == "Has Ménière disease."
        and capsys.readouterr().err.count("header is on line 2") == 1
    )


def test_a_named_encoding_has_no_fallback(tmp_path, capsys):
    (table := tmp_path / "in.csv").write_text("note,summary\nCafé.,Gout.", encoding="utf-8-sig")
    assert "line 1: not ascii text" in refusal(capsys, "no model", table, tmp_path, "--encoding=ascii")
    assert "not utf-16 text" in refusal(capsys, "no model", table, tmp_path, "--encoding=utf-16")
    for name in ("ansi-ish", "hex"):
        with pytest.raises(SystemExit):
            refusal(capsys, "no model", table, tmp_path, "--encoding", name)
        assert "cp1252" in capsys.readouterr().err


@pytest.fixture
def finished(model, tmp_path):
    """A folder with a review and a clinician's corrections, and another table to review."""
    review(model, write_table(tmp_path / "old.csv", [("old", "Has gout.", "Gout.")]), tmp_path / "out")
    (tmp_path / "out/corrections.jsonl").write_text("mine")
    return write_table(tmp_path / "new.csv", numbered_rows(2)), tmp_path / "out"


def test_a_finished_review_is_replaced_only_when_asked(model, finished, capsys):
    table, folder = finished
    before = contents(folder)
    assert "--overwrite" in refusal(capsys, "no model", table, folder) and contents(folder) == before
    assert len(review(model, table, folder, "--overwrite")) == 2
    changed = {*FILES} - {"omissions.jsonl"}  # which a stock model leaves empty
    assert {name for name, content in contents(folder).items() if content != before[name]} == changed


@pytest.mark.parametrize("fault", ["full disk", "open in Excel"])
def test_a_failed_write_replaces_no_file(model, finished, capsys, monkeypatch, fault):
    table, folder = finished
    before, limits, move = contents(folder), resource.getrlimit(resource.RLIMIT_FSIZE), os.replace

    def move_unless_open(source, target):
        if source == folder / "verdicts.csv":
            raise PermissionError(13, "Permission denied", source)
        move(source, target)

    with monkeypatch.context() as patch:
        if fault == "full disk":  # the verdicts fit, and the page does not
            resource.setrlimit(resource.RLIMIT_FSIZE, (8192, limits[1]))
        else:
            patch.setattr(os, "replace", move_unless_open)
        try:
            message = refusal(capsys, model, table, folder, "--overwrite")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name for path in folder.iterdir()} == {*before, "unfinished.jsonl"}
    assert before.items() < contents(folder).items() and "No file was replaced" in message
    assert "--overwrite" in refusal(capsys, model, table, folder)


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
def test_a_kill_among_the_moves_mixes_no_reviews_and_the_command_goes_on(model, finished, monkeypatch, flags):
    table, folder = finished
    old, folder, move, killed = contents(folder), folder if flags else folder / "fresh", os.replace, []
    numbers = itertools.count()

    def move_and_copy(source, target):  # the copy is what a kill would leave
        move(source, target)
        killed.append(shutil.copytree(folder, table.with_name(f"killed-{next(numbers)}")))

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", move_and_copy)
        review(model, table, folder, *flags)
    new = contents(folder)
    monkeypatch.delattr(run, "check_group")
    assert len(killed) == len(FILES) * (1 + len(flags))
    for left in killed:
        found = {name: content for name, content in contents(left).items() if name in FILES}
        assert found.items() <= old.items() or found.items() <= new.items()
        assert "review.json" not in found or len(found) == len(FILES)
        review(model, table, left, *flags)
        assert contents(left) == new and len(list(left.iterdir())) == len(new)


def test_mistakes_get_a_message(model, tmp_path, capsys):
    message = functools.partial(refusal, capsys, model)
    table = write_table(tmp_path / "verdicts.csv", numbered_rows(1))
    assert "overwrite its input" in message(table, tmp_path)
    assert "must be a folder" in message(table, table)
    assert "no column called 'text'" in message(table, tmp_path / "out", "--note-column=text")
    assert "has no rows" in message(write_table(tmp_path / "empty.csv", []), tmp_path / "out")
    assert "No row could be" in message(write_table(tmp_path / "bad.csv", [("a", "", "b")]), tmp_path / "out")
    (tmp_path / "busy").mkdir()
    with exclusive_lock(tmp_path / "busy/unfinished.lock"):
        assert "Another review" in message(table, tmp_path / "busy")


@pytest.mark.parametrize("command", ["review", "predict"])
def test_two_processes_give_what_one_does(model, tmp_path, command):
    header, count = (
        (("id", "note", "summary"), 20) if command == "review" else (("id", "premise", "hypothesis"), 1100)
    )
    arguments = [
        command,
        model,
        str(write_table(tmp_path / "in.csv", numbered_rows(count), header)),
        "--output",
    ]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    launch = [Path(sys.executable).with_name("accelerate"), "launch", "--main_process_port", port]
    launch += ["--config_file", ROOT / "configs/launch/cpu.yaml", "-m", "biomtdnn"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        [*launch, *arguments, tmp_path / "two"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert main([*arguments, str(tmp_path / "one"), "--device=cpu"]) == 0
    name = "verdicts.jsonl" if command == "review" else ""
    assert (tmp_path / "two" / name).read_text() == (tmp_path / "one" / name).read_text()
    assert done.stdout.count("rows_flagged") == (command == "review")
