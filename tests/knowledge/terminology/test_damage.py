import json
import random
import shutil
from pathlib import Path

import networkx as nx
import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.terminology import damage, distances
from biomtdnn.knowledge.terminology.sources import build_terminology, open_terminology
from biomtdnn.knowledge.terminology.store import MANIFEST
from tests.knowledge.invented import OBO_ID, write_obo

FIRST_RELEASE = Path(__file__).parents[2] / "release/format-1/terminology"
FILES = sorted(json.loads((FIRST_RELEASE / MANIFEST).read_bytes())["file_sizes"])
FINGERPRINTED = ("ids.npy", "ids_offsets", "names", "details", "edge")
HEADER = 128  # bytes of a .npy file
CHANGES = {
    "zeroed": lambda old: bytes(len(old)),
    "zeroed after the header": lambda old: old[:HEADER].ljust(len(old), b"\0"),
    "noise after the header": lambda old: old[:HEADER] + random.Random(0).randbytes(len(old[HEADER:])),
}


def rewrite(path, change):
    new = change(path.read_bytes())
    path.unlink()
    path.write_bytes(new)


def remove_checksums(folder):
    rewrite(folder / MANIFEST, lambda old: old.replace(b'"checksums"', b'"ignored"'))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    graph = nx.gnm_random_graph(300, 600, seed=0)
    nx.set_node_attributes(graph, {node: f"finding number {node}" for node in graph}, "name")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distances, "LABEL_SIZE", 4)  # so that the graph without hubs has edges
        return build_terminology(graph, tmp_path_factory.mktemp("built") / "terminology").folder


@pytest.fixture
def folder(built, tmp_path):
    return shutil.copytree(built, tmp_path / "copy")


@pytest.mark.parametrize("name", FILES)
def test_one_changed_bit_is_refused_by_the_files_name(folder, name):
    rewrite(folder / name, lambda old: old[:-1] + bytes([old[-1] ^ 1]))
    with pytest.raises(BiomtdnnError, match=f"{name} is damaged.*Build it again"):
        open_terminology(folder)


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", [name for name in FILES if name != "terms.json"])  # the linker checks that
def test_damage_is_found_without_checksums_too(folder, name, change):
    remove_checksums(folder)
    open_terminology(folder)
    rewrite(folder / name, CHANGES[change])
    named = "copy" if name.startswith(FINGERPRINTED) and change != "zeroed" else name
    with pytest.raises(BiomtdnnError, match=f"{named} is damaged.*Build it again"):
        open_terminology(folder)


@pytest.mark.parametrize(
    ("code", "message"),
    [("import os; print('started', flush=True); os.kill(os.getpid(), 9)", "ids.marisa"), ("exit(1)", None)],
)
def test_a_trie_is_blamed_for_a_crash_but_not_for_a_failure_to_start(folder, monkeypatch, code, message):
    remove_checksums(folder)
    monkeypatch.setenv("BIOMTDNN_CACHE", str(folder.parent / "cache"))
    monkeypatch.setattr(damage, "_WALK_TRIE", code)
    if message:
        with pytest.raises(BiomtdnnError, match=message):
            open_terminology(folder)
    else:
        assert len(open_terminology(folder)) == 300


@pytest.mark.parametrize(("cache", "checks"), [("cache", 1), ("file/cache", 2)])
def test_the_first_releases_folder_is_checked_once_if_the_cache_can_remember(
    tmp_path, monkeypatch, cache, checks
):
    (tmp_path / "file").touch()
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path / cache))
    calls, check = [], damage._check_files
    monkeypatch.setattr(damage, "_check_files", lambda *given: calls.append(given) or check(*given))
    assert {open_terminology(FIRST_RELEASE).fingerprint for _ in range(2)} == {"15773f3821a79efb"}
    assert len(calls) == checks


@pytest.mark.parametrize("key", ["fingerprint", "sources", "name", "relations", "edge_types", "file_sizes"])
def test_a_manifest_without_a_key_is_refused(folder, key):
    rewrite(folder / MANIFEST, lambda old: old.replace(f'"{key}"'.encode(), b'"other"'))
    with pytest.raises(BiomtdnnError, match=f"{MANIFEST} is damaged"):
        open_terminology(folder)


@pytest.mark.parametrize("has_checksums", [True, False])
def test_a_zeroed_file_in_the_cache_is_built_again(tmp_path, has_checksums):
    source = write_obo(tmp_path)
    entry = open_terminology(source).folder
    if not has_checksums:
        remove_checksums(entry)
    rewrite(entry / "ids.marisa", CHANGES["zeroed"])
    assert open_terminology(source).concept(OBO_ID["Cough"]).name == "Cough"
