"""Measure the time and memory that biomtdnn and gensim take to read word-vector files, on Linux.

python -m benchmarks.speed.vectors > results/vectors/reading.json
"""

import argparse
import json
import multiprocessing
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import linux_megabytes
from biomtdnn.vectors.files import read_vectors

DIMENSION = 300


def write_vector_files(folder: Path, words: int) -> list[Path]:
    """Write the same random vectors as text, in word2vec's binary format, and as zipped text."""
    text, binary, zipped = (folder / name for name in ("vectors.vec", "vectors.bin", "vectors.zip"))
    draw, pattern = np.random.default_rng(0), b" %.5g" * DIMENSION + b"\n"  # GloVe's precision
    with text.open("wb") as as_text, binary.open("wb") as as_binary:
        for stream in (as_text, as_binary):
            stream.write(b"%d %d\n" % (words, DIMENSION))
        for row in range(words):
            vector = draw.normal(0, 0.4, DIMENSION).astype("<f4")
            as_text.write(b"word%d" % row + pattern % tuple(vector.tolist()))
            as_binary.write(b"word%d %s\n" % (row, vector.tobytes()))
    with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(text, text.name)
    return [text, binary, zipped]


def measure(reader: str, path: Path) -> dict[str, float]:
    """Time one reading, and take the memory that it adds, imports aside. Call this in a new process."""
    if reader == "gensim":
        from gensim.models import KeyedVectors
    before, start = linux_megabytes("VmRSS"), time.perf_counter()
    if reader == "gensim":
        KeyedVectors.load_word2vec_format(path, binary=path.suffix == ".bin")
    else:
        read_vectors(path, None)
    seconds = time.perf_counter() - start
    return {"seconds": round(seconds, 2), "added_mb": round(linux_megabytes("VmHWM") - before)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--words", type=int, default=200_000)
    words = parser.parse_args().words
    results: dict[str, dict] = {}
    processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)  # a fresh peak each time
    with tempfile.TemporaryDirectory() as folder, processes:
        for path in write_vector_files(Path(folder), words):
            results[path.name] = {"file_mb": round(path.stat().st_size / 1e6)}
            for reader in ["biomtdnn"] if path.suffix == ".zip" else ["biomtdnn", "gensim"]:
                results[path.name][reader] = processes.apply(measure, (reader, path))
    print(json.dumps({"words": words, "dimension": DIMENSION, "files": results}, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
