"""Print the CPU time that the reader of vital signs and lab values takes on long, repetitive texts.

Each text repeats a piece that could make the reader's patterns backtrack. It is read at two lengths, so a
ratio near 10 means that the time is linear in the length, and one near 100 that it is quadratic.
"""

import argparse
import sys
import time
from collections.abc import Callable

from biomtdnn.knowledge.facts.sources import FactLists
from biomtdnn.reports.leaderboard.tables import markdown_table
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules

PIECES = ("K 6.1, ", "K ", "1", " ", "1 to ", "was ", "urine ", "1,000", "-", "K 4 (3-5) ")


def best_seconds(read: Callable[[str], object], text: str, repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        read(text)
        times.append(time.process_time() - start)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--characters", type=int, default=100_000, help="the length of the longer texts")
    longer = parser.parse_args().characters
    ranges, rules, sizes, rows = FactLists.read().ranges, TextRules.built_in(), (longer // 10, longer), []

    def read(text: str) -> object:
        return ranges.read(Document.parse(text, rules), rules)

    for piece in PIECES:
        short, long = (best_seconds(read, "Cr " + piece * (size // len(piece))) for size in sizes)
        rows.append([repr(piece), f"{1000 * short:.1f}", f"{1000 * long:.1f}", f"{long / short:.1f}"])
    print(markdown_table(["Piece", *(f"{size:,} characters, ms" for size in sizes), "Ratio"], rows), end="")
    return 0


if __name__ == "__main__":
    sys.exit(main())
