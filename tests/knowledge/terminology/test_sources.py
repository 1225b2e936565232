import gzip
import hashlib
import json
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.downloads import download_path
from biomtdnn.knowledge.linking import index
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.terminology import sources, store
from biomtdnn.knowledge.terminology.sources import build_terminology, open_terminology
from biomtdnn.text import tokens as words
from tests.knowledge import invented
from tests.knowledge.invented import OBO_ID, write_obo, write_rf2_zip, write_rrf

TEXTS = [
    "No fever or cough, but bacterial pneumonia is likely.",
    "CHF after a heart attack; takes acetylsalicylic acid for chest pain.",
    "Her mother has Meniere's disease. Ague, consumption and hyperthermia are not terms.",
]


@pytest.mark.parametrize("relations", ["all", "is-a"])
def test_three_formats_give_the_same_graph_and_links(relations, tmp_path):
    edges = {
        (name, "is_a", parent) for name, (*_, parents) in invented.CONCEPTS.items() for parent in parents
    }
    if relations == "all":
        edges |= {(name, "finding_site", site) for name, site in invented.SITES}
    links = []
    for write, ids in ((write_rf2_zip, invented.SCTID), (write_rrf, invented.CUI), (write_obo, OBO_ID)):
        terminology = build_terminology(write(tmp_path), tmp_path / write.__name__, relations=relations)
        names = dict(terminology.graph.nodes(data="name"))
        assert names == {id: name for name, id in ids.items()}
        found = [
            (names[a], kind.removeprefix("has_"), names[b])
            for a, b, kind in terminology.graph.edges(data="type")
        ]
        assert sorted(found) == sorted(edges)
        for name, (_, synonyms, _) in invented.CONCEPTS.items():
            concept = terminology.concept(ids[name])
            assert concept.synonyms == tuple(sorted(synonyms))
            assert concept.definitions == (
                (invented.DEFINITIONS[name],) if name in invented.DEFINITIONS else ()
            )
        links.append([replace(m, id="") for text in open_linker(terminology).link(TEXTS) for m in text])
    assert links[0] == links[1]
    # This OBO file does not say which of its concepts are drugs.
    assert links[2] == [replace(m, trigger=None, drug_status=None) if m.drug_status else m for m in links[0]]
    assert {"Fever", "Bacterial pneumonia", "Myocardial infarction", "Aspirin"} <= {m.name for m in links[0]}


def test_fingerprint_follows_content_not_layout(tmp_path):
    tables = invented.rf2_tables()
    first = open_terminology(write_rf2_zip(tmp_path / "a", tables))
    backwards = {name: rows[::-1] for name, rows in tables.items()}
    assert open_terminology(write_rf2_zip(tmp_path / "b", backwards, "Full")).fingerprint == first.fingerprint
    for table in ("relationship", "description", "definition"):
        changed = write_rf2_zip(tmp_path / table, tables | {table: tables[table][2:]})
        assert open_terminology(changed).fingerprint != first.fingerprint


def test_a_source_is_built_once_and_again_when_it_changes(tmp_path):
    source = write_obo(tmp_path)
    first = open_terminology(source)
    assert open_terminology(str(source)).folder == first.folder
    source.write_bytes(source.read_bytes().replace(b"name: Cough", b"name: Hough"))
    os.utime(source, (1, 1))
    assert open_terminology(source).concept(OBO_ID["Cough"]).name == "Hough"
    assert first.concept(OBO_ID["Cough"]).name == "Cough"


def test_a_damaged_cache_entry_is_built_again(tmp_path):
    source = write_obo(tmp_path)
    (open_terminology(source).folder / "names.npy").unlink()
    assert open_terminology(source).concept(OBO_ID["Cough"]).name == "Cough"


def test_processes_that_open_a_source_at_once_build_it_once(tmp_path):
    code = (
        "import logging, sys; from biomtdnn.knowledge.terminology.sources import open_terminology;"
        "logging.basicConfig(level='INFO'); print(open_terminology(sys.argv[1]).fingerprint)"
    )
    command = [sys.executable, "-c", code, write_obo(tmp_path)]
    ranks = [
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(3)
    ]
    outputs, logs = zip(*(rank.communicate() for rank in ranks), strict=True)
    assert set(outputs) == {open_terminology(command[-1]).fingerprint + "\n"}
    assert "".join(logs).count("Building") == 1


def test_a_built_folder_is_read_only_and_can_move(tmp_path):
    built = build_terminology(write_obo(tmp_path), tmp_path / "built")
    assert not any(path.stat().st_mode & 0o222 for path in built.folder.iterdir())
    moved = open_terminology(shutil.move(built.folder, tmp_path / "moved"))
    worker = pickle.loads(pickle.dumps(moved))
    assert worker.sources == [{"name": "invented", "release": "2025-07-01", "credit": ""}]
    assert [concept.id for concept in worker.concepts()] == sorted(OBO_ID.values())
    assert worker.name_at(worker.index(OBO_ID["Fever"])) == "Fever"
    assert worker.describe_path(OBO_ID["Cough"], OBO_ID["Pneumonia"]) == (
        "Cough → finding site → Lung ← finding site ← Pneumonia"
    )
    assert "INV:7700001" not in worker
    with pytest.raises(BiomtdnnError, match=r"no concept 'INV:7700001'.*INV:0000000"):
        worker.concept("INV:7700001")


def test_a_later_release_indexes_an_old_folder_anew_and_leaves_it_alone(tmp_path, monkeypatch, caplog):
    built = build_terminology(write_obo(tmp_path), tmp_path / "built")
    links = open_linker(built).link(TEXTS)
    files = {path: path.read_bytes() for path in built.folder.iterdir()}

    key_of = words.Keys._key_of
    monkeypatch.setattr(words.Keys, "_key_of", lambda *args: key_of(*args).upper())  # no old key would match
    for module in (index, store):
        monkeypatch.setattr(module, "INDEX_VERSION", module.INDEX_VERSION + 1)
    caplog.set_level("INFO")
    later = open_terminology(built.folder)
    assert later.fingerprint == built.fingerprint
    assert links[0]
    assert open_linker(later).link(TEXTS) == links
    assert pickle.loads(pickle.dumps(open_linker(later))).link(TEXTS) == links
    assert caplog.text.count("Building a term index") == 1
    assert files == {path: path.read_bytes() for path in built.folder.iterdir()}


def test_nothing_is_overwritten(tmp_path):
    source = write_obo(tmp_path)
    for taken in (tmp_path, source):
        with pytest.raises(BiomtdnnError, match="already exists"):
            build_terminology(source, taken)
    assert list(tmp_path.iterdir()) == [source]


def test_a_build_that_fails_late_leaves_nothing(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    source = write_obo(tmp_path)
    monkeypatch.setattr(store, "write_term_index", full_disk)
    with pytest.raises(BiomtdnnError, match="No space left"):
        build_terminology(source, tmp_path / "new" / "built")
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        (store.MANIFEST, lambda old: json.dumps(json.loads(old) | {"format_version": 99}).encode(), "newer"),
        (
            store.MANIFEST,
            lambda old: json.dumps(json.loads(old) | {"term_index_version": 99}).encode(),
            "newer",
        ),
        (store.MANIFEST, lambda old: old[:50], "damaged"),
        ("labels.npy", lambda old: old[:-4], "labels.npy is cut off"),
        ("names.npy", lambda old: None, "Cannot read .*names.npy"),
    ],
)
def test_a_damaged_or_foreign_folder_is_refused(file, change, message, tmp_path):
    path = build_terminology(write_obo(tmp_path), tmp_path / "built").folder / file
    new = change(path.read_bytes())
    path.unlink()
    if new:
        path.write_bytes(new)
    with pytest.raises(BiomtdnnError, match=message):
        open_terminology(path.parent)


def test_what_is_no_terminology_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("fever")
    for source, message in (
        ("embeded", "no terminology at 'embeded'"),
        (tmp_path, "known format"),
        (tmp_path / "notes.txt", "known format"),
        (nx.path_graph(2), "node 0 has no 'name'"),
        (nx.Graph(), "no active concept"),
        (42, "not int"),
    ):
        with pytest.raises(BiomtdnnError, match=message):
            open_terminology(source)


def test_a_networkx_graph_is_a_terminology(tmp_path):
    graph = nx.DiGraph([(1, 2), (3, 2, {"type": "treats"})])
    nx.set_node_attributes(graph, {1: "Pneumonia", 2: "Lung disease", 3: "Oxygen"}, "name")
    graph.nodes[1]["synonyms"] = ["Lung inflammation"]
    terminology = open_terminology(graph)
    assert terminology.describe_path("1", "3") == "Pneumonia → is a → Lung disease ← treats ← Oxygen"
    assert [m.id for m in open_linker(terminology).link(["Lung inflammation."])[0]] == ["1"]
    assert open_terminology(graph.to_undirected()).relation("1", "2") == "other"
    assert open_terminology(terminology.graph).distance("1", "3") == 2


def test_embedded_is_hpo_with_its_credit():
    hpo = open_terminology("embedded")
    assert hpo.name == "HPO"
    assert "Human Phenotype Ontology" in hpo.sources[0]["credit"]
    assert hpo.sources[0]["release"].startswith("20")
    assert "Shortness of breath" in hpo.concept("HP:0002094").synonyms
    assert hpo.relation("HP:0000118", "HP:0002094") == "ancestor"


def test_open_downloads_only_what_the_data_folder_lacks(tmp_path, monkeypatch):
    write_obo(tmp_path / "terminology" / "mesh").rename(tmp_path / "terminology" / "mesh" / "desc2024.gz")
    asked = []

    def offline(url, sha256, header):
        asked.append(url)
        raise BiomtdnnError("No network.")

    monkeypatch.setattr(sources, "download", offline)
    with pytest.raises(BiomtdnnError, match=r"doid\.obo in terminology/doid/.*No network"):
        open_terminology("open", tmp_path)
    assert asked == ["https://purl.obolibrary.org/obo/doid/releases/2024-01-31/doid.obo"]


def ontology(name, release):
    header = f"format-version: 1.2\ndata-version: releases/{release}/{name}.obo\nontology: {name}\n"
    return f"{header}\n[Term]\nid: {name.upper()}:1\nname: {name} of {release}\n".encode()


@pytest.fixture
def data_with_mesh(tmp_path, monkeypatch):
    monkeypatch.setenv("BIOMTDNN_CACHE", str(tmp_path / "cache"))
    write_obo(tmp_path / "terminology" / "mesh").rename(tmp_path / "terminology" / "mesh" / "desc2024.gz")
    return tmp_path


def test_open_refuses_a_download_of_another_release_and_does_not_keep_it(data_with_mesh, server, monkeypatch):
    mesh, doid, symp = (
        part._replace(url=f"{server.url}/{part.folder}.obo") for part in sources._OPEN_SOURCES
    )
    server.pages = {"/doid.obo": ontology("doid", "2024-01-31"), "/symp.obo": ontology("symp", "2027-01-01")}
    monkeypatch.setattr(sources, "_OPEN_SOURCES", (mesh, doid, symp))
    with pytest.raises(BiomtdnnError, match=r"doid\.obo has the SHA-256"):
        open_terminology("open", data_with_mesh)
    monkeypatch.setattr(sources, "_OPEN_SOURCES", (mesh, doid._replace(sha256=None), symp))
    with pytest.raises(BiomtdnnError, match="does not have 'data-version: releases/2026-07-30"):
        open_terminology("open", data_with_mesh)
    server.pages["/symp.obo"] = ontology("symp", "2026-07-30")
    assert open_terminology("open", data_with_mesh).concept("SYMP:1").name == "symp of 2026-07-30"


def test_an_unpinned_ontology_in_the_cache_does_not_stand_in_for_the_pinned_one(data_with_mesh):
    for part, pinned in zip(sources._OPEN_SOURCES[1:], ("2024-01-31", "2026-07-30"), strict=True):
        unpinned = download_path(f"https://purl.obolibrary.org/obo/{part.folder}.obo", None)
        for path, release in ((unpinned, "2027-01-01"), (download_path(part.url, part.sha256), pinned)):
            path.parent.mkdir(parents=True)
            path.write_bytes(ontology(part.folder, release))
    terminology = open_terminology("open", data_with_mesh)
    assert terminology.concept("DOID:1").name == "doid of 2024-01-31"
    assert terminology.concept("SYMP:1").name == "symp of 2026-07-30"


@pytest.mark.real_data
def test_the_pins_fit_the_real_ontologies(real_data):
    for part in sources._OPEN_SOURCES[1:]:
        [path] = (real_data / "terminology" / part.folder).glob(part.pattern)
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        assert part.header.encode() in content[:1000]
        assert part.sha256 in (None, hashlib.sha256(content).hexdigest())


@pytest.mark.real_data
def test_open_merges_the_three_public_sources(real_data):
    terminology = open_terminology("open", real_data)
    assert terminology.name == "MeSH+DOID+SYMP"
    pneumonia = terminology.concept("DOID:552")
    assert (pneumonia.id, pneumonia.name) == ("D011014", "Pneumonia")
    assert pneumonia.definitions[0].startswith("A lung disease")
    assert terminology.relation("D011014", "D008171") == "descendant"
