import hashlib
import json

import pytest

from biomtdnn.data.loading import MissingData, load_split
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files import downloads

BODY = b"premise,hypothesis,label\nFebrile.,Has a fever.,present\n"
SHA256 = hashlib.sha256(BODY).hexdigest()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("sha256", [SHA256, None])
def test_a_file_is_fetched_once_and_keeps_its_name(server, sha256):
    server.pages["/a%2Bb.csv"] = BODY
    first, again = (downloads.download(f"{server.url}/a%2Bb.csv", sha256) for _ in range(2))
    assert (first, first.name, first.read_bytes(), len(server.requests)) == (again, "a+b.csv", BODY, 1)


@pytest.mark.parametrize(
    ("page", "sha256", "message"),
    [
        (b"a login page", SHA256, "checksum"),
        ((1000, BODY), None, "stopped after 55 of 1000 bytes"),
        ((5 << 30, BODY), None, "limit of 4 GiB"),
        (None, None, "503"),
    ],
)
def test_a_failed_download_leaves_nothing(server, cache, page, sha256, message):
    server.pages["/f.csv"] = page
    with pytest.raises(BiomtdnnError, match=message):
        downloads.download(f"{server.url}/f.csv", sha256)
    assert not [path for path in cache.rglob("*") if path.is_file()]


def test_a_silent_server_times_out(server, monkeypatch):
    server.silent = True
    monkeypatch.setattr(downloads, "TIMEOUT_SECONDS", 0.1)
    with pytest.raises(BiomtdnnError, match="timed out"):
        downloads.download(f"{server.url}/f.csv", None)


def test_a_task_uses_its_address_only_when_the_data_folder_lacks_the_file(server, tmp_path):
    task = {"type": "pair", "labels": ["absent", "present"], "splits": {"train": "train.csv"}}
    task |= {"data_subfolder": "mine", "url": server.url, "checksums": {"train.csv": SHA256}}
    (tmp_path / "mine.yaml").write_text(json.dumps(task))
    spec = load_task(tmp_path / "mine.yaml")
    with pytest.raises(MissingData, match=r"503.*Put train\.csv.*BIOMTDNN_DATA"):
        load_split(spec, "train")
    server.pages["/train.csv"] = BODY
    fetched = load_split(spec, "train", data=tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "train.csv").write_bytes(BODY)
    local = load_split(spec, "train", data=tmp_path)
    assert (fetched.source, local.source) == (f"train.csv from {server.url}", "train.csv")
    assert fetched.fingerprint == local.fingerprint
