"""Write public biomedical text to train word vectors on: BC5CDR's abstracts and terminologies' definitions.

    python scripts/biomedical_corpus.py corpus.txt

The data folder holds bc5cdr/CDR_*.PubTator.txt.gz and the files of the `open` terminology.
"""

import argparse
import random
from pathlib import Path

from benchmarks.corpora.bc5cdr import SPLITS, read_pubtator
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import data_folder
from biomtdnn.files.storage import write_text
from biomtdnn.knowledge.terminology.sources import open_terminology


def collect(data: Path) -> dict[str, list[str]]:
    paths = [data / "bc5cdr" / f"CDR_{split}Set.PubTator.txt.gz" for split in SPLITS.values()]
    for path in paths:
        if not path.is_file():
            raise BiomtdnnError(f"{path} is missing.")
    parts = {"BC5CDR": [text for path in paths for text in read_pubtator(path)[0]]}
    for name in ("open", "embedded"):
        # A definition seldom holds the name that it defines, and the names are the words most wanted.
        concepts = open_terminology(name, data).concepts()
        parts[name] = [f"{one.name}: {definition}" for one in concepts for definition in one.definitions]
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path, help="the file to write, one text a line")
    parser.add_argument("--data", help="the data folder (default: $BIOMTDNN_DATA)")
    arguments = parser.parse_args()
    try:
        data = data_folder(arguments.data)
        if data is None:
            raise BiomtdnnError("Name the data folder with --data or $BIOMTDNN_DATA.")
        parts = collect(data)
        lines = sorted({" ".join(text.split()) for texts in parts.values() for text in texts})
        random.Random(0).shuffle(lines)  # skip-gram reads in order, and would favour the last source
        write_text(arguments.out, "\n".join(lines) + "\n")
    except BiomtdnnError as error:
        raise SystemExit(str(error)) from None
    sizes = ", ".join(f"{len(texts):,} from {name}" for name, texts in parts.items())
    print(f"Wrote {len(lines):,} distinct texts ({sizes}).")


if __name__ == "__main__":
    main()
