"""This module generates files in the formats of SNOMED CT and the UMLS, with invented terms."""

import io
import json
import random
import zipfile
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

# The sizes at scale 1.
CONCEPTS, EDGES, DESCRIPTIONS, RELATIONSHIP_ROWS = 370_000, 1_200_000, 1_700_000, 3_400_000
PAIRS = 14_000
# Each hierarchy's semantic tag, and its percentage of the concepts.
TAGS = {"disorder": 25, "procedure": 17, "finding": 11, "body structure": 12, "organism": 10, "substance": 8}
TAGS |= {"product": 7, "physical object": 4, "qualifier value": 3, "observable entity": 3}
FILLER = "the patient was with and of no on for in had is denies a to but history noted she he at"


def snomed_id(number: int) -> str:
    return str(10_000_001 + 997 * number)


def cumulative_zipf_weights(size: int) -> list[float]:
    return list(accumulate(1 / rank for rank in range(1, size + 1)))


def generate_graph(rng: random.Random, size: int) -> tuple[list[str], set[tuple[int, int, int]]]:
    """Return each concept's tag, and the edges as (source, type, target), where type 0 is is-a.

    There are ten hierarchies under one root. The targets of the other edges follow Zipf's law.
    """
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
    weights = cumulative_zipf_weights(len(values))
    while missing := EDGES * size // CONCEPTS - len(edges):
        for value in rng.choices(values, cum_weights=weights, k=missing):
            edges.add((rng.choice(defined), 1 + value % 60, value))
    return tags, edges


def generate_release(folder: Path, scale: float) -> None:
    """Write release.zip in RF2 format, and pairs.json, whose sentence pairs use the release's terms.

    Like a real release, it has inactive rows and two language reference sets.
    """
    rng, size = random.Random(0), round(CONCEPTS * scale)
    tags, edges = generate_graph(rng, size)
    syllables = [first + second for first in "bcdfglmnprstv" for second in "aeiou"]
    words = ["".join(rng.choices(syllables, k=rng.randint(3, 5))) for _ in range(size // 4)]
    weights = cumulative_zipf_weights(len(words))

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

        def write_table(name: str, columns: str, rows: Iterable[tuple[object, int, str]]) -> None:
            with io.TextIOWrapper(
                archive.open(f"Snapshot/{name}_INT_20250701.txt", "w"), newline="\r\n"
            ) as out:
                out.write("\t".join(f"id effectiveTime active moduleId {columns}".split()) + "\n")
                out.writelines(
                    f"{id}\t20250701\t{active}\t900000000000207008\t{rest}\n" for id, active, rest in rows
                )

        write_table(
            "sct2_Concept_Snapshot",
            "definitionStatusId",
            ((snomed_id(n), 1, "900000000000074008") for n in range(size)),
        )
        write_table(
            "sct2_Description_Snapshot-en",
            "conceptId languageCode typeId term caseSignificanceId",
            (
                (f"{id}011", active, f"{snomed_id(node)}\ten\t{kind}\t{text}\t900000000000448009")
                for id, (node, active, kind, text) in enumerate(descriptions, 1000)
            ),
        )
        write_table(
            "der2_cRefset_LanguageSnapshot-en",
            "refsetId referencedComponentId acceptabilityId",
            (
                (f"{id:08x}-0000-4000-8000-{refset[-12:]}", row[1], f"{refset}\t{id}011\t{acceptability}")
                for id, row in enumerate(descriptions, 1000)
                for acceptability in ["900000000000548007" if id < 1000 + 2 * size else "900000000000549004"]
                for refset in ("900000000000509007", "900000000000508004")
            ),
        )
        write_table(
            "sct2_Relationship_Snapshot",
            "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
            (
                (
                    f"{id}021",
                    active,
                    f"{snomed_id(a)}\t{snomed_id(b)}\t0\t{type_id}\t900000000000011006\t900000000000451002",
                )
                for id, (active, a, kind, b) in enumerate(relationships, 1000)
                for type_id in [snomed_id(size - kind) if kind else "116680003"]
            ),
        )

    short = [name.lower() for name in names if name.count(" ") < 3]

    def sentence(length: int, mentions: int) -> str:
        parts = rng.sample(short, mentions)
        parts += rng.choices(FILLER.split(), k=max(0, length - len(" ".join(parts).split())))
        return " ".join(rng.sample(parts, len(parts))) + "."

    pairs = [(sentence(20, 5), sentence(6, 2)) for _ in range(round(PAIRS * scale))]
    (folder / "pairs.json").write_text(json.dumps(pairs))


def generate_umls(folder: Path, selected: int, others: int) -> None:
    """Write a UMLS with `selected` concepts from SNOMED CT, and `others` that a build leaves out."""
    folder.mkdir()
    with (folder / "MRCONSO.RRF").open("w") as terms, (folder / "MRREL.RRF").open("w") as relations:
        for number in range(1, selected + others + 1):
            source = "SNOMEDCT_US" if number <= selected else f"OTHER{number % 50}"
            cui, parent = f"C{number:07}", f"C{max(1, number // 3):07}"
            terms.write(f"{cui}|ENG|P|L1|PF|S1|Y|A1||{number}||{source}|PT|{number}|Term {number}|0|N||\n")
            relations.write(f"{cui}|A1|SCUI|PAR|{parent}|A2|SCUI|inverse_isa|R1||{source}|{source}||N|N||\n")
