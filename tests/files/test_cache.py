import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files import storage
from biomtdnn.files.cache import DOWNLOADS, TERMINOLOGIES, entry_folder, read_or_write
from biomtdnn.files.downloads import download, download_path

PAUSING_WRITER = """
import pathlib, sys
from biomtdnn.files.storage import replacing
with replacing(pathlib.Path(sys.argv[1]), wait=True) as draft:
    draft.mkdir()
    (draft / "file").write_text("theirs")
    print("writing", flush=True)
    input()
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture
def start_writing(start):
    def run(entry):
        process = start(PAUSING_WRITER, entry)
        assert process.stdout.readline() == "writing\n"
        return process

    return run


def read(entry):
    if not entry.exists():
        raise BiomtdnnError("absent")
    return (entry / "file").read_text()


def use(entry=None):
    entry = entry or entry_folder(TERMINOLOGIES, "another")
    return read_or_write(entry, read, lambda draft: (draft / "file").write_text("ours"))


@pytest.mark.parametrize("killed", [False, True])
def test_a_second_download_waits_and_uses_the_first_unless_that_dies(
    start_writing, server, monkeypatch, killed
):
    server.pages["/file"] = b"ours"
    url = f"{server.url}/file"
    first, lock = start_writing(download_path(url, None).parent), storage.exclusive_lock

    def let_the_first_go_on(path, wait):
        if wait and killed:
            first.kill()
        elif wait:
            print(file=first.stdin, flush=True)
        return lock(path, wait)

    monkeypatch.setattr(storage, "exclusive_lock", let_the_first_go_on)
    path = download(url, None)
    assert (path.read_text(), len(server.requests)) == (("ours", 1) if killed else ("theirs", 0))
    assert list(path.parent.parent.iterdir()) == [path.parent]


@pytest.mark.parametrize("section", [DOWNLOADS, TERMINOLOGIES])
def test_any_use_of_the_cache_clears_abandoned_drafts_and_spares_live_ones(start_writing, cache, section):
    use()
    live, dead = entry_folder(section, "live"), entry_folder(section, "dead")
    writer, victim = start_writing(live), start_writing(dead)
    victim.kill()
    victim.wait()
    assert list(cache.glob(f"*/*{dead.name}*"))
    use()
    assert not list(cache.glob(f"*/*{dead.name}*"))
    assert writer.communicate("\n") == ("", "")
    assert use(live) == "theirs"
