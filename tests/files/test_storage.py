import os
from pathlib import Path

import filelock
import pytest

from biomtdnn.cli.main import main
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import exclusive_lock, replacing, write_text

PAUSING_WRITER = """
import pathlib, sys
from biomtdnn.files.storage import replacing
with replacing(pathlib.Path(sys.argv[1])) as draft, draft.open("w") as out:
    print("first half", file=out, flush=True)
    print("writing", flush=True)
    input()
    print("second half", file=out)
"""
COUNTER = """
import pathlib, sys
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import replacing
target, done = pathlib.Path(sys.argv[1]), 0
print("ready", flush=True)
input()
while done < 50:
    try:
        with replacing(target) as draft:
            draft.write_text(str(int(target.read_text()) + 1))
        done += 1
    except BiomtdnnError as error:
        assert "Another run" in str(error), error
"""


@pytest.fixture
def target(tmp_path):
    return tmp_path / "answers.csv"


@pytest.fixture
def writer(start, target):
    """Another process, half-way through writing `target`."""
    process = start(PAUSING_WRITER, target)
    assert process.stdout.readline() == "writing\n"
    return process


def test_a_second_writer_is_refused_and_the_first_finishes_unharmed(writer, target):
    for _ in range(2):  # a refused writer must not free the target for the next
        with pytest.raises(BiomtdnnError, match=r"Another run is writing .*answers\.csv"):
            write_text(target, "second")
    write_text(target.with_name("other.csv"), "free")
    assert writer.communicate("\n") == ("", "")
    assert target.read_text() == "first half\nsecond half\n"
    assert sorted(os.listdir(target.parent)) == ["answers.csv", "other.csv"]


def test_predict_is_refused_while_another_run_writes_its_output(writer, target, capsys):
    stored = Path(__file__).parents[1] / "release/format-1"
    model, pairs = stored / "runs/features/model", stored / "inputs/nli-dev.jsonl"
    command = ["predict", str(model), str(pairs), "--output", str(target)]
    assert main(command) == 1
    assert "Another run is writing" in capsys.readouterr().err
    writer.communicate("\n")
    assert target.read_text() == "first half\nsecond half\n"
    assert main(command) == 0
    assert len(target.read_text().splitlines()) == 1 + len(pairs.read_text().splitlines())


def test_a_killed_writer_leaves_only_drafts_which_the_next_clears(writer, target):
    writer.kill()
    writer.wait()
    assert {path.suffix for path in target.parent.iterdir()} == {".partial"}
    write_text(target, "next")
    assert target.read_text() == "next"
    assert list(target.parent.iterdir()) == [target]


def test_racing_writers_never_overlap(start, target):
    target.write_text("0")
    counters = [start(COUNTER, target) for _ in range(3)]
    assert [counter.stdout.readline() for counter in counters] == ["ready\n"] * 3
    for counter in counters:
        print(file=counter.stdin, flush=True)
    assert [counter.communicate() for counter in counters] == [("", "")] * 3
    assert target.read_text() == "150"
    assert list(target.parent.iterdir()) == [target]


def test_a_lock_on_a_file_that_its_last_holder_removed_does_not_count(tmp_path, monkeypatch):
    fcntl = pytest.importorskip("fcntl")
    path, flock = tmp_path / "lock", fcntl.flock

    def remove_between_opening_and_locking(*arguments):
        monkeypatch.undo()
        path.unlink()
        flock(*arguments)

    path.touch()
    monkeypatch.setattr(fcntl, "flock", remove_between_opening_and_locking)
    with exclusive_lock(path, wait=True), pytest.raises(filelock.Timeout), exclusive_lock(path):
        pass


def test_a_failed_writer_changes_nothing(target):
    target.write_text("old")
    for path in (target, target.parent / "new" / "folders" / "file"):
        with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
            draft.write_text("half")
            raise KeyboardInterrupt
    with pytest.raises(BiomtdnnError, match="Cannot write"):
        write_text(target / "below a file", "")
    assert target.read_text() == "old"
    assert list(target.parent.iterdir()) == [target]


def test_a_folder_reaches_the_disk_before_it_appears(target, monkeypatch):
    flushed = []
    monkeypatch.setattr(os, "fsync", lambda file: flushed.append((os.fstat(file).st_ino, target.exists())))
    with replacing(target) as draft:
        draft.mkdir()
        (draft / "file").touch()
    paths = (target / "file", target, target.parent)
    assert flushed == [(path.stat().st_ino, path == target.parent) for path in paths]
