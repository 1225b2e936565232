import gzip
import io
import sys
import zipfile

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files import archives
from biomtdnn.files.archives import SourceFile, list_files
from biomtdnn.files.data_files import find_within
from biomtdnn.vectors.files import read_vectors

TEXT = b"fever 1 2\n" * 200
READERS = {
    "a task": lambda path: find_within(path, "v.txt").head(),
    "vectors": lambda path: read_vectors(path, None),
    "a terminology": lambda path: next(list_files(path)).head(),
}


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", compression) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def changed_directory(offset, value):
    content = bytearray(zipped({"v.txt": TEXT}))
    content[content.rindex(b"PK\x01\x02") + offset] = value
    return content


@pytest.fixture
def path(tmp_path):
    return tmp_path / "files.zip"


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"v.txt": TEXT * 100}), "unpacks to more than"),
        (b"<html>Log in</html>", "not a whole zip"),
        (changed_directory(8, 1), "needs a password"),
        (changed_directory(10, 9), "compression"),
        (changed_directory(16, 0), "damaged or cut off"),
    ],
    ids=["too large", "login page", "password", "deflate64", "wrong CRC"],
)
def test_every_reader_refuses_a_bad_zip_alike(path, monkeypatch, reader, content, message):
    monkeypatch.setattr(archives, "MAX_ARCHIVE", 10 * len(TEXT))
    path.write_bytes(content)
    with pytest.raises(BiomtdnnError, match=rf"files\.zip.*{message}"):
        READERS[reader](path)


def test_only_a_terminology_refuses_bzip2(path):
    path.write_bytes(zipped({"v.txt": TEXT}, zipfile.ZIP_BZIP2))
    assert READERS["a task"](path) == TEXT
    with pytest.raises(BiomtdnnError, match="unusual compression"):
        READERS["a terminology"](path)


@pytest.mark.parametrize("stored", ["a/b.csv", "a\\b.csv", "../a/b.csv", "/a/b.csv", ".cache/a/b.csv.gz"])
def test_a_tasks_file_is_found_however_the_zip_spells_its_path(path, stored):
    path.write_bytes(zipped({stored: gzip.compress(TEXT), "a/xb.csv": "", "__MACOSX/a/._b.csv": ""}))
    file = find_within(path, "a/b.csv")
    assert (file.path, file.suffix, file.head()) == (path, ".csv", TEXT)


def test_a_zip_in_a_zip_is_read_in_place(path):
    path.write_bytes(zipped({"inner.zip": zipped({"a/v.txt.gz": gzip.compress(TEXT), ".hidden": ""})}))
    [file] = list_files(path)
    assert (str(file), file.head()) == (str(path / "inner.zip/a/v.txt.gz"), TEXT)
    assert list(path.parent.iterdir()) == [path]


def test_only_a_plain_file_can_seek(path):
    path.write_bytes(zipped({"v.txt": TEXT}))
    with SourceFile(path).open() as plain, find_within(path, "v.txt").open() as member:
        assert (plain.seekable(), member.seekable()) == (True, False)


def test_a_progress_bar_is_shown_only_on_request(path, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := io.StringIO())
    terminal.isatty = lambda: True
    monkeypatch.setitem(archives._ProgressBar.keywords, "delay", 0)
    path.write_bytes(zipped({"v.txt": TEXT}))
    file = find_within(path, "v.txt")
    assert (file.head(), terminal.getvalue()) == (TEXT, "")
    assert len(list(file.lines(len(TEXT)))) == 200
    assert "v.txt" in terminal.getvalue()
