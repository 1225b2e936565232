"""This module reads BC5CDR: PubMed abstracts whose diseases and chemicals are marked with MeSH ids."""

import gzip
import re
from pathlib import Path

from biomtdnn.errors import BiomtdnnError

SPLITS = {"train": "Training", "dev": "Development", "test": "Test"}

Link = tuple[int, int, int, str]  # the abstract's index, the start and end offsets, and the MeSH id


def split_path(data: Path, split: str) -> Path:
    path = data / "bc5cdr" / f"CDR_{SPLITS[split]}Set.PubTator.txt.gz"
    if not path.is_file():
        raise BiomtdnnError(f"{path} is missing.")
    return path


def read_pubtator(path: Path) -> tuple[list[str], set[Link]]:
    """Return the abstracts and every marked mention, even one with several ids or none."""
    texts: list[str] = []
    gold = set()
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        for line in lines:
            fields = line.rstrip("\n").split("\t")
            if part := re.fullmatch(r"\d+\|([ta])\|(.*)\n?", line):
                texts.append(part[2] if part[1] == "t" else f"{texts.pop()} {part[2]}")
            elif len(fields) >= 6:
                gold.add((len(texts) - 1, int(fields[1]), int(fields[2]), fields[5]))
    return texts, gold
