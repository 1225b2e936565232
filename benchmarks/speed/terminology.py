"""Measure terminologies at scale, on a generated release of SNOMED CT's size and shape.

Each step runs in a new process, so that its time includes the imports and its peak memory is its own.
"""

import argparse
import json
import multiprocessing
import os
import platform
import random
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from benchmarks.corpora.generated_releases import generate_release, generate_umls
from biomtdnn.files.locations import data_folder
from biomtdnn.training.peak_memory import peak_megabytes

QUERIES = 2_000


def build(source: Path, out: Path, relations: Any = "all") -> None:
    from biomtdnn.knowledge.terminology.sources import build_terminology

    build_terminology(source, out, relations=relations)


def open_and_query(folder: Path) -> None:
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(folder)
    open_linker(terminology).link([terminology.name_at(100)])
    terminology.distance(terminology.id_at(100), terminology.id_at(200))


def time_distances(folder: Path) -> dict[str, float]:
    """Time distances in biomtdnn and networkx, in microseconds a pair, and count the answers that differ.

    Both get one call a pair, by id. networkx gets a plain undirected graph, its quickest kind.
    """
    import networkx as nx

    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(folder)
    graph = nx.Graph(terminology.graph.edges(keys=False))
    rng, ids = random.Random(1), list(graph)
    warm_up, pairs = ([rng.choices(ids, k=2) for _ in range(count)] for count in (100, QUERIES))

    def networkx_distance(a: str, b: str) -> int | None:
        try:
            return nx.shortest_path_length(graph, a, b)
        except nx.NetworkXNoPath:
            return None

    answers, result = [], {}
    for name, function in (("networkx", networkx_distance), ("biomtdnn", terminology.distance)):
        for pair in warm_up:
            function(*pair)
        start = time.perf_counter()
        answers.append([function(a, b) for a, b in pairs])
        result[f"{name}_us"] = 1e6 * (time.perf_counter() - start) / QUERIES
    different = sum(ours != theirs for ours, theirs in zip(*answers, strict=True))
    return result | {"queries": QUERIES, "different": different, "edges": graph.number_of_edges()}


def link_pairs(folder: Path, file: Path) -> dict[str, float]:
    """Link each pair in `file` and fill its interaction matrix, as training with knowledge does."""
    from biomtdnn.features.knowledge.interaction import LinkedWords, interaction_matrix
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(folder)
    pairs = json.loads(file.read_text())
    mentions = open_linker(terminology).link([text for pair in pairs for text in pair])
    words = [LinkedWords.of(found, limit=512) for found in mentions]
    matrices = [interaction_matrix(terminology, *pair) for pair in zip(words[::2], words[1::2], strict=True)]
    return {"pairs": len(pairs), "mentions": sum(map(len, mentions)), "cells": sum(m.size for m in matrices)}


def with_peak_memory(step: Callable[..., Any], *args: Any) -> dict[str, float]:
    return (step(*args) or {}) | {"peak_mb": peak_megabytes()}


def measure(step: Callable[..., Any], *args: Any) -> dict[str, float]:
    """Run a step in a new process, and add its seconds and peak memory to what it returns."""
    start = time.perf_counter()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(with_peak_memory, step, *args).result()
        result["seconds"] = time.perf_counter() - start
    result = {key: round(value, 2) for key, value in result.items()}
    print(step.__name__, result, file=sys.stderr)
    return result


def run_steps(work: Path, scale: float, mesh: Path | None) -> dict[str, Any]:
    results: dict[str, Any] = {}
    selected = round(20_000 * scale)
    measure(generate_umls, work / "warm", 300, 0)
    measure(build, work / "warm", work / "warm-built")  # numba compiles once, on first use after installing
    measure(open_and_query, work / "warm-built")
    for name, others in (("umls", 10 * selected), ("umls_tenfold", 100 * selected)):
        measure(generate_umls, work / name, selected, others)
        results[name] = measure(build, work / name, work / f"{name}-built") | {"unselected_rows": 2 * others}
    measure(generate_release, work, scale)
    for relations in ("all", "is-a"):
        built = work / relations
        results[f"build_{relations}"] = measure(build, work / "release.zip", built, relations)
        results[f"build_{relations}"]["disk_mb"] = round(sum(f.stat().st_size for f in built.iterdir()) / 1e6)
        results[f"distances_{relations}"] = measure(time_distances, built)
    results["open"] = measure(open_and_query, work / "all")
    results["link"] = measure(link_pairs, work / "all", work / "pairs.json")
    if mesh:
        measure(build, mesh, work / "mesh")
        results["distances_mesh"] = measure(time_distances, work / "mesh")
    return results


def results_table(results: dict[str, Any]) -> str:
    rows = [("Measure", "Result"), ("---", "---")]
    for key, graph in (("is-a", "is-a edges"), ("all", "all relations"), ("mesh", "MeSH (real)")):
        if timing := results.get(f"distances_{key}"):
            ours, theirs = timing["biomtdnn_us"], timing["networkx_us"]
            speed = f"{ours:.1f} µs against networkx's {theirs:,.0f} µs: {theirs / ours:.0f}×"  # noqa: RUF001
            agreement = f"{timing['different']} of {timing['queries']:,} differ"
            rows.append((f"Distance, {graph}", f"{speed}; {agreement}"))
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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="fraction of SNOMED CT's size")
    parser.add_argument("--output", type=Path, default=Path("results/terminology.json"))
    args = parser.parse_args()
    data = data_folder()
    mesh = max((data / "terminology" / "mesh").glob("desc*"), default=None) if data else None
    if not mesh:
        print("Leaving out MeSH: it is not in $BIOMTDNN_DATA/terminology/mesh.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as work:
        results = run_steps(Path(work), args.scale, mesh)
    machine = {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
        "python": platform.python_version(),
    }
    args.output.parent.mkdir(parents=True, exist_ok=True)
    args.output.write_text(json.dumps({"scale": args.scale, "machine": machine, **results}, indent=2) + "\n")
    print(results_table(results))
    if any(result.get("different") for result in results.values()):
        print("Some distances differ from networkx's.", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
