"""Score the dictionary linker, and plain longest match, on BC5CDR with MeSH.

    python -m benchmarks.accuracy.linker --splits train dev test --output results/linker.json

The data folder holds bc5cdr/CDR_*.PubTator.txt.gz and terminology/mesh/desc*.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.corpora.bc5cdr import SPLITS, Link, read_pubtator, split_path
from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder
from biomtdnn.knowledge.concepts import Concept, Linker, Mention
from biomtdnn.knowledge.linking.linker import DictionaryLinker
from biomtdnn.knowledge.terminology.sources import open_terminology

MESH_TREES = ("C", "D", "F03")  # diseases, chemicals and mental disorders: what the corpus marks


class PlainLongestMatch:
    """This baseline matches the longest lower-case term, from left to right. A name wins over a synonym."""

    def __init__(self, concepts: Sequence[Concept]) -> None:
        terms = [(term, one) for one in concepts for term in (*one.related_terms, *one.synonyms)]
        terms += [(one.name, one) for one in concepts]
        self._terms = {tuple(re.findall(r"\w+", term.lower())): concept for term, concept in terms}
        self._longest = max(map(len, self._terms))

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        return [list(self._link(text)) for text in texts]

    def _link(self, text: str) -> Iterable[Mention]:
        found = list(re.finditer(r"\w+", text))
        words = tuple(word[0].lower() for word in found)
        first_unlinked = 0
        for first in range(len(words)):
            for stop in range(min(first + self._longest, len(words)), first, -1):
                if first >= first_unlinked and (concept := self._terms.get(words[first:stop])):
                    start, end, first_unlinked = found[first].start(), found[stop - 1].end(), stop
                    yield Mention(start, end, text[start:end], concept.id, concept.name)


def score(linker: Linker, texts: list[str], gold: set[Link], ids: set[str]) -> dict[str, float]:
    """Score the links to concepts in `ids`. A link is right if its span and its id both are."""
    found = {
        (number, mention.start, mention.end, mention.id)
        for number, mentions in enumerate(linker.link(texts))
        for mention in mentions
        if mention.id in ids
    }
    right = len(found & gold)
    return {
        "precision": round(right / max(len(found), 1), 4),
        "recall": round(right / len(gold), 4),
        "f1": round(2 * right / (len(found) + len(gold)), 4),
    }


def evaluate(data: Path, splits: Sequence[str]) -> dict:
    paths = {split: split_path(data, split) for split in splits}
    mesh_folder = data / "terminology" / "mesh"
    newest = max(mesh_folder.glob("desc*"), default=mesh_folder / "desc*")
    if not newest.is_file():
        raise BiomtdnnError(f"{newest} is missing.")
    mesh = open_terminology(newest)
    scored = [one for one in mesh.concepts() if any(tree.startswith(MESH_TREES) for tree in one.categories)]
    ids = {concept.id for concept in scored}
    linkers: dict[str, Linker] = {
        "dictionary_linker": DictionaryLinker(mesh),
        "plain_longest_match": PlainLongestMatch(scored),
    }
    results = {}
    for split, path in paths.items():
        texts, gold = read_pubtator(path)
        scores = {name: score(linker, texts, gold, ids) for name, linker in linkers.items()}
        results[split] = {"abstracts": len(texts), "mentions": len(gold), **scores}
    return {
        "corpus": "BC5CDR",
        "terminology": f"MeSH {mesh.sources[0]['release']} descriptors",
        "trees": MESH_TREES,
        "measure": "micro-averaged over mentions; span and id must both be right",
        "splits": results,
    }


def print_scores(data: Path | None, splits: Sequence[str], output: Path | None) -> None:
    if data is None:
        raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
    report = json.dumps(evaluate(data, splits), indent=2)
    print(report)
    if output:
        output.write_text(report + "\n", encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=["dev"])
    parser.add_argument("--output", type=Path, help="also write the results to this file")
    arguments = parser.parse_args()
    return guarded(lambda: print_scores(data_folder(arguments.data), arguments.splits, arguments.output))


if __name__ == "__main__":
    sys.exit(main())
