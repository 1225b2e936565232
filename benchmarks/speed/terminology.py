"""Measure terminologies at scale, on a generated release of SNOMED CT's size and shape.

Each step runs in a new process, so that its time includes the imports and its peak memory is its own.
"""

import argparse
import io
import json
import multiprocessing
import os
import platform
import random
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path
from typing import Any

from biomtdnn.files.locations import data_folder

CONCEPTS, EDGES, DESCRIPTIONS, RELATIONSHIP_ROWS = 370_000, 1_200_000, 1_700_000, 3_400_000
PAIRS, QUERIES = 14_000, 2_000
TAGS = {"disorder": 25, "procedure": 17, "finding": 11, "body structure": 12, "organism": 10, "substance": 8}
TAGS |= {"product": 7, "physical object": 4, "qualifier value": 3, "observable entity": 3}
FILLER = "the patient was with and of no on for in had is denies a to but history noted she he at".split()  # noqa: SIM905


def sctid(number: int) -> str:
    return str(10_000_001 + 997 * number)


def zipf(size: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, size + 1)))


def generate_graph(rng: random.Random, size: int) -> tuple[list[str], set[tuple[int, int, int]]]:
    """Ten hierarchies under one root, and attribute edges whose targets follow Zipf's law. Type 0 is is-a."""
    tags = ["root", *TAGS, *rng.choices(list(TAGS), list(TAGS.values()), k=size - len(TAGS) - 1)]
    edges = {(top, 0, 0) for top in range(1, len(TAGS) + 1)}
    # A parent is drawn again for each child that it has, which makes hubs. Further parents are drawn
    # from the whole hierarchy, with none of the locality that helps an index on real data.
    draws = {tag: [top] for top, tag in enumerate(TAGS, 1)}
    for node in range(len(TAGS) + 1, size):
        pool = draws[tags[node]]
        parents = rng.choices(pool, k=rng.choices((1, 2, 3, 4), (60, 27, 9, 4))[0])
        edges.update((node, 0, parent) for parent in parents)
        pool += [node, parents[0]] if rng.random() < 0.5 else [node]
    defined = [
        node for node, tag in enumerate(tags) if tag in ("disorder", "procedure", "finding", "product")
    ]
    values = [node for node, tag in enumerate(tags) if tag in ("body structure", "organism", "substance")]
    rng.shuffle(values)
    weights = zipf(len(values))
    while missing := EDGES * size // CONCEPTS - len(edges):
        for value in rng.choices(values, cum_weights=weights, k=missing):
            edges.add((rng.choice(defined), 1 + value % 60, value))
    return tags, edges


def generate_release(folder: Path, scale: float) -> None:
    """release.zip, with inactive rows and two language reference sets, and pairs.json, in its terms."""
    rng, size = random.Random(0), round(CONCEPTS * scale)
    tags, edges = generate_graph(rng, size)
    syllables = [first + second for first in "bcdfglmnprstv" for second in "aeiou"]
    words = ["".join(rng.choices(syllables, k=rng.randint(3, 5))) for _ in range(size // 4)]
    weights = zipf(len(words))

    def term() -> str:
        return " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(1, 7))).capitalize()

    names = [term() for _ in range(size)]
    descriptions = [
        (node, 1, "900000000000003001", f"{name} ({tags[node]})") for node, name in enumerate(names)
    ]
    descriptions += [(node, 1, "900000000000013009", name) for node, name in enumerate(names)]
    for _ in range(round(DESCRIPTIONS * scale) - 2 * size):
        descriptions.append((rng.randrange(size), int(rng.random() < 0.7), "900000000000013009", term()))
    relationships = [(1, *edge) for edge in sorted(edges)]
    for _ in range(round(RELATIONSHIP_ROWS * scale) - len(edges)):
        relationships.append((0, rng.randrange(size), 0, rng.randrange(size)))

    with zipfile.ZipFile(folder / "release.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def write(name: str, columns: str, rows: Iterable[tuple[object, int, str]]) -> None:
            with io.TextIOWrapper(
                archive.open(f"Snapshot/{name}_INT_20250701.txt", "w"), newline="\r\n"
            ) as out:
                out.write("\t".join(f"id effectiveTime active moduleId {columns}".split()) + "\n")
                out.writelines(
                    f"{id}\t20250701\t{active}\t900000000000207008\t{rest}\n" for id, active, rest in rows
                )

        write(
            "sct2_Concept_Snapshot",
            "definitionStatusId",
            ((sctid(n), 1, "900000000000074008") for n in range(size)),
        )
        write(
            "sct2_Description_Snapshot-en",
            "conceptId languageCode typeId term caseSignificanceId",
            (
                (f"{id}011", active, f"{sctid(node)}\ten\t{kind}\t{text}\t900000000000448009")
                for id, (node, active, kind, text) in enumerate(descriptions, 1000)
            ),
        )
        write(
            "der2_cRefset_LanguageSnapshot-en",
            "refsetId referencedComponentId acceptabilityId",
            (
                (f"{id:08x}-0000-4000-8000-{refset[-12:]}", row[1], f"{refset}\t{id}011\t{acceptability}")
                for id, row in enumerate(descriptions, 1000)
                for acceptability in ["900000000000548007" if id < 1000 + 2 * size else "900000000000549004"]
                for refset in ("900000000000509007", "900000000000508004")
            ),
        )
        write(
            "sct2_Relationship_Snapshot",
            "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
            (
                (
                    f"{id}021",
                    active,
                    f"{sctid(a)}\t{sctid(b)}\t0\t{type_id}\t900000000000011006\t900000000000451002",
                )
                for id, (active, a, kind, b) in enumerate(relationships, 1000)
                for type_id in [sctid(size - kind) if kind else "116680003"]
            ),
        )

    short = [name.lower() for name in names if name.count(" ") < 3]

    def sentence(length: int, mentions: int) -> str:
        parts = rng.sample(short, mentions)
        parts += rng.choices(FILLER, k=max(0, length - len(" ".join(parts).split())))
        return " ".join(rng.sample(parts, len(parts))) + "."

    pairs = [(sentence(20, 5), sentence(6, 2)) for _ in range(round(PAIRS * scale))]
    (folder / "pairs.json").write_text(json.dumps(pairs))


def generate_umls(folder: Path, selected: int, others: int) -> None:
    folder.mkdir()
    with (folder / "MRCONSO.RRF").open("w") as terms, (folder / "MRREL.RRF").open("w") as relations:
        for number in range(1, selected + others + 1):
            source = "SNOMEDCT_US" if number <= selected else f"OTHER{number % 50}"
            cui, parent = f"C{number:07}", f"C{max(1, number // 3):07}"
            terms.write(f"{cui}|ENG|P|L1|PF|S1|Y|A1||{number}||{source}|PT|{number}|Term {number}|0|N||\n")
            relations.write(f"{cui}|A1|SCUI|PAR|{parent}|A2|SCUI|inverse_isa|R1||{source}|{source}||N|N||\n")


def build(source: Path, out: Path, relations: Any = "all") -> None:
    from biomtdnn.knowledge.terminology.sources import build_terminology

    build_terminology(source, out, relations=relations)


def open_and_ask(folder: Path) -> None:
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(folder)
    open_linker(terminology).link([terminology.name_at(100)])
    terminology.distance(terminology.id_at(100), terminology.id_at(200))


def race_networkx(folder: Path) -> dict[str, float]:
    """One call a pair on both sides, by id. networkx gets a plain undirected graph, its quickest kind."""
    import networkx as nx

    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(folder)
    graph = nx.Graph(terminology.graph.edges(keys=False))
    rng, ids = random.Random(1), list(graph)
    warm_up, pairs = ([rng.choices(ids, k=2) for _ in range(count)] for count in (100, QUERIES))

    def reference(a: str, b: str) -> int | None:
        try:
            return nx.shortest_path_length(graph, a, b)
        except nx.NetworkXNoPath:
            return None

    answers, result = [], {}
    for name, function in (("networkx", reference), ("biomtdnn", terminology.distance)):
        for pair in warm_up:
            function(*pair)
        start = time.perf_counter()
        answers.append([function(a, b) for a, b in pairs])
        result[f"{name}_us"] = 1e6 * (time.perf_counter() - start) / QUERIES
    different = sum(ours != theirs for ours, theirs in zip(*answers, strict=True))
    return result | {"queries": QUERIES, "different": different, "edges": graph.number_of_edges()}


def link_pairs(folder: Path, file: Path) -> dict[str, float]:
    from biomtdnn.features.knowledge.interaction import LinkedWords, interaction_matrix
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(folder)
    pairs = json.loads(file.read_text())
    mentions = open_linker(terminology).link([text for pair in pairs for text in pair])
    words = [LinkedWords.of(found, limit=512) for found in mentions]
    matrices = [interaction_matrix(terminology, *pair) for pair in zip(words[::2], words[1::2], strict=True)]
    return {"pairs": len(pairs), "mentions": sum(map(len, mentions)), "cells": sum(m.size for m in matrices)}


def with_peak(step: Callable[..., Any], *args: Any) -> dict[str, float]:
    result = step(*args) or {}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return result | {"peak_mb": peak * (1 if sys.platform == "darwin" else 1024) / 1e6}


def measure(step: Callable[..., Any], *args: Any) -> dict[str, float]:
    start = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(with_peak, step, *args).result()
        result["seconds"] = time.perf_counter() - start
    result = {key: round(value, 2) for key, value in result.items()}
    print(step.__name__, result, file=sys.stderr)
    return result


def run(work: Path, scale: float, mesh: Path | None) -> dict[str, Any]:
    results: dict[str, Any] = {}
    selected = round(20_000 * scale)
    measure(generate_umls, work / "warm", 300, 0)
    measure(build, work / "warm", work / "warm-built")  # numba compiles once, on first use after installing
    measure(open_and_ask, work / "warm-built")
    for name, others in (("umls", 10 * selected), ("umls_tenfold", 100 * selected)):
        measure(generate_umls, work / name, selected, others)
        results[name] = measure(build, work / name, work / f"{name}-built") | {"unselected_rows": 2 * others}
    measure(generate_release, work, scale)
    for relations in ("all", "is-a"):
        built = work / relations
        results[f"build_{relations}"] = measure(build, work / "release.zip", built, relations)
        results[f"build_{relations}"]["disk_mb"] = round(sum(f.stat().st_size for f in built.iterdir()) / 1e6)
        results[f"distances_{relations}"] = measure(race_networkx, built)
    results["open"] = measure(open_and_ask, work / "all")
    results["link"] = measure(link_pairs, work / "all", work / "pairs.json")
    if mesh:
        measure(build, mesh, work / "mesh")
        results["distances_mesh"] = measure(race_networkx, work / "mesh")
    return results


def table(results: dict[str, Any]) -> str:
    rows = [("Measure", "Result"), ("---", "---")]
    for key, graph in (("is-a", "is-a edges"), ("all", "all relations"), ("mesh", "MeSH (real)")):
        if race := results.get(f"distances_{key}"):
            ours, theirs = race["biomtdnn_us"], race["networkx_us"]
            speed = f"{ours:.1f} µs against networkx's {theirs:,.0f} µs: {theirs / ours:.0f}×"  # noqa: RUF001
            rows.append((f"Distance, {graph}", f"{speed}; {race['different']} of {race['queries']:,} differ"))
    for key, name in (
        ("build_all", "Build from RF2, all relations"),
        ("build_is-a", "Build from RF2, is-a edges"),
        ("open", "Start Python, open, link one text, find one distance"),
        ("link", f"The same, then link and fill the matrices of {results['link']['pairs']:,} pairs"),
        ("umls", f"Build from a UMLS with {results['umls']['unselected_rows']:,} unselected rows"),
        ("umls_tenfold", f"The same with {results['umls_tenfold']['unselected_rows']:,}"),
    ):
        rows.append((name, f"{results[key]['seconds']:.1f} s, {results[key]['peak_mb']:,.0f} MB"))
    return "\n".join(f"| {name} | {value} |" for name, value in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="fraction of SNOMED CT's size")
    parser.add_argument("--output", type=Path, default=Path("results/terminology.json"))
    args = parser.parse_args()
    data = data_folder()
    mesh = max((data / "terminology" / "mesh").glob("desc*"), default=None) if data else None
    if not mesh:
        print("Leaving out MeSH: it is not in $BIOMTDNN_DATA/terminology/mesh.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as work:
        results = run(Path(work), args.scale, mesh)
    machine = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "python": platform.python_version(),
    }
    args.output.parent.mkdir(parents=True, exist_ok=True)
    args.output.write_text(json.dumps({"scale": args.scale, "machine": machine, **results}, indent=2) + "\n")
    print(table(results))
    if any(result.get("different") for result in results.values()):
        sys.exit("Some distances differ from networkx's.")


if __name__ == "__main__":
    main()
