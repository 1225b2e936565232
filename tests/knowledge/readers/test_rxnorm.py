import csv

import networkx as nx
import pytest

from benchmarks.corpora.rxnorm_table import read_brands, write_release
from biomtdnn import BiomtdnnError, build_terminology, open_linker, open_terminology
from biomtdnn.knowledge.readers.formats import read_sources
from biomtdnn.knowledge.readers.umls import UmlsFilter
from tests.knowledge.invented_drugs import tables, write_folder, write_full_zip


@pytest.fixture(scope="module")
def rxnorm(tmp_path_factory):
    return open_terminology(write_full_zip(tmp_path_factory.mktemp("rxnorm")))


def edges(terminology):
    names = dict(terminology.graph.nodes(data="name"))
    return {f"{names[a]} {kind} {names[b]}" for a, b, kind in terminology.graph.edges(data="type")}


CLASS_EDGES = {"zorbatinol is_a Zorba blockers", "Zorba blockers is_a pulse calmers"}
CLASS_EDGES |= {"zorbatinol is_a pulse calmers"}  # by C07FB91, whose nearer classes the release lacks


def test_brands_ingredients_and_classes_are_in_the_graph(rxnorm):
    assert (rxnorm.name, rxnorm.sources[0]["release"]) == ("RxNorm", "2026-08-03")
    salts = ("zorbatinol succinate", "zorbatinol tartrate")
    mixtures = ("Duozor", "apixaban / zorbatinol")
    assert edges(rxnorm) == CLASS_EDGES | {
        *(f"{name} is_a zorbatinol" for name in ("Quillex", "Vendrix", "Perform", *salts)),
        *(f"{name} has_ingredient {part}" for name in mixtures for part in ("apixaban", "zorbatinol")),
        "Quillex is_a zorbatinol succinate",
        "Vendrix is_a zorbatinol tartrate",
        "Clotnix is_a apixaban",
        "Duozor is_a apixaban / zorbatinol",
        "metoprolol succinate is_a metoprolol",
    }
    assert rxnorm.concept("RXNORM:1").synonyms == ("zorbatinolum",)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_prescribable_release_lacks_only_the_classes(rxnorm, tmp_path, line_end):
    files = {name: text.replace("\n", line_end) for name, text in tables(("RXNORM", "MTHSPL")).items()}
    assert edges(open_terminology(write_folder(tmp_path / "prescribe", files))) == edges(rxnorm) - CLASS_EDGES


def test_mentions_have_codes_and_a_drugs_status(rxnorm):
    text = (
        "Takes zorbatinol 5 MG oral tablet and zorbatinol-apixaban. Stop quillex forte. "
        "We will perform a test of pulse calmers, Oldzor and zorbaword."
    )
    [mentions] = open_linker(rxnorm).link([text])
    assert [(one.text, one.codes, one.drug_status) for one in mentions] == [
        ("zorbatinol", ("RXNORM:1", "ATC:C07AB91", "ATC:C07FB91"), "current"),
        ("zorbatinol-apixaban", ("RXNORM:8",), "current"),
        ("quillex forte", ("RXNORM:4",), "stopped"),
    ]


def test_an_ingredient_merges_by_its_name_and_never_by_a_bare_number(tmp_path):
    graph = nx.DiGraph()
    graph.add_nodes_from([("4", {"name": "Gout"}), ("D1", {"name": "Apixaban"}), ("D2", {"name": "Vendrix"})])
    merged = build_terminology([graph, write_folder(tmp_path / "rx")], tmp_path / "built")
    assert [merged.concept(id).codes for id in ("4", "D1", "D2")] == [(), ("RXNORM:6",), ()]
    assert merged.parents("RXNORM:7") == ["D1"]


@pytest.mark.parametrize(
    ("table", "change", "message"),
    [
        ("RXNREL.RRF", lambda text: None, "RXNREL.RRF is missing"),
        ("RXNREL.RRF", lambda text: text[:-9], r"RXNREL.RRF, line 33: 1\d '\|' marks .* cut off"),
        ("RXNREL.RRF", lambda text: "", "joins no brand"),
        ("RXNCONSO.RRF", lambda text: text.replace("|", ","), r"line 1: 0 '\|' marks where RXNCONSO has 18"),
    ],
)
def test_a_bad_release_is_refused_with_its_cause(tmp_path, table, change, message):
    files = tables() | {table: change(tables()[table])}
    with pytest.raises(BiomtdnnError, match=message):
        open_terminology(
            write_folder(tmp_path, {name: own for name, own in files.items() if own is not None})
        )


def test_a_weekly_update_and_two_releases_are_refused(tmp_path):
    with pytest.raises(BiomtdnnError, match="Give a monthly release"):
        open_terminology(write_folder(tmp_path / "RxNorm_weekly_08052026"))
    with pytest.raises(BiomtdnnError, match="both hold RXNCONSO"):
        build_terminology([write_folder(tmp_path / "a"), write_folder(tmp_path / "b")], tmp_path / "built")


def test_names_that_are_missing_are_counted(tmp_path, caplog):
    files = tables()
    files["RXNCONSO.RRF"] = files["RXNCONSO.RRF"].partition("\n14|")[0]
    open_terminology(write_folder(tmp_path, files))
    assert "left out 1 rows on drugs that RXNCONSO lacks" in caplog.text


@pytest.mark.real_data
def test_real_brands_lead_to_the_ingredients_that_the_fda_lists(real_data, tmp_path):
    [content] = read_sources([write_release(read_brands(real_data), tmp_path)], UmlsFilter())
    parts = {}
    for brand, _, part in content.edges:
        if "brand name" in content.concepts[brand].categories:
            parts.setdefault(content.concepts[brand].name.lower(), []).append(content.concepts[part].name)
    with (real_data / "fda" / "brand_ingredient_class.tsv").open(encoding="utf-8") as table:
        listed = {row["name"]: row["ingredients"] for row in csv.DictReader(table, delimiter="\t")}
    agreeing = [any(part in listed[brand] for part in parts[brand]) for brand in parts.keys() & listed.keys()]
    assert len(parts) == 4094
    assert len(agreeing) > 1000
    assert sum(agreeing) > 0.9 * len(agreeing)
