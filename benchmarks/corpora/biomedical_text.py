"""Write public biomedical text to train word vectors on: BC5CDR's abstracts and terminologies' definitions.

    python -m benchmarks.corpora.biomedical_text corpus.txt

The data folder holds bc5cdr/CDR_*.PubTator.txt.gz and the files of the `open` terminology.
"""

import argparse
import random
import sys
from pathlib import Path

from benchmarks.corpora.bc5cdr import SPLITS, read_pubtator, split_path
from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder
from biomtdnn.files.storage import write_text
from biomtdnn.knowledge.terminology.sources import open_terminology


def texts_by_source(data: Path) -> dict[str, list[str]]:
    paths = [split_path(data, split) for split in SPLITS]
    parts = {"BC5CDR": [text for path in paths for text in read_pubtator(path)[0]]}
    for name in ("open", "embedded"):
        # A definition seldom holds the name that it defines, and the names are the words most wanted.
        concepts = open_terminology(name, data).concepts()
        parts[name] = [f"{one.name}: {definition}" for one in concepts for definition in one.definitions]
    return parts


def write_corpus(out: Path, data: Path | None) -> None:
    if data is None:
        raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
    parts = texts_by_source(data)
    lines = sorted({" ".join(text.split()) for texts in parts.values() for text in texts})
    random.Random(0).shuffle(lines)  # skip-gram reads in order, and would favour the last source
    write_text(out, "\n".join(lines) + "\n")
    sizes = ", ".join(f"{len(texts):,} from {name}" for name, texts in parts.items())
    print(f"Wrote {len(lines):,} distinct texts ({sizes}).")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="the file to write, one text a line")
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    arguments = parser.parse_args()
    return guarded(lambda: write_corpus(arguments.out, data_folder(arguments.data)))


if __name__ == "__main__":
    sys.exit(main())
