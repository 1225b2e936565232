"""This module reads BC5CDR: PubMed abstracts whose diseases and chemicals are marked with MeSH ids."""

import gzip
import re
from pathlib import Path

SPLITS = {"train": "Training", "dev": "Development", "test": "Test"}

Link = tuple[int, int, int, str]  # abstract, start, end, id


def read_pubtator(path: Path) -> tuple[list[str], set[Link]]:
    """Every marked mention is kept, even one with several ids or none, which no link can get right."""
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
