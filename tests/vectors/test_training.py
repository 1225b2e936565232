import gzip
import json
import random
import sys

import numpy as np
import pytest

from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.vectors import training as vector_training
from biomtdnn.vectors.files import read_vectors
from biomtdnn.vectors.training import train_vectors

pytest.importorskip("gensim")

LUNG, HEART = ([f"{topic}{letter}" for letter in "abcdefghij"] for topic in ("lung", "heart"))


@pytest.fixture
def corpus(tmp_path):
    draw = random.Random(0)
    lines = [" ".join(draw.choices(draw.choice([LUNG, HEART]), k=10)) for _ in range(2000)]
    lines += ["Mr Zebedee has Asthma", *["Fever, ECG"] * 5, *["Rales"] * 3, *["rales"] * 2]
    (tmp_path / "notes.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    return tmp_path / "notes.txt.gz"


def write_start(path, words):
    table = np.random.default_rng(0).normal(0, 0.3, (len(words), 16)).astype(np.float16)
    rows = zip(words, table.tolist(), strict=True)
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows))
    return dict(zip(words, table, strict=True))


def load(path):
    return dict(zip(*read_vectors(path, None), strict=True))


def cosine(a, b):
    a, b = a.astype(float), b.astype(float)
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_the_command_learns_topics_leaves_out_rare_words_and_writes_one_file(corpus, tmp_path, capsys):
    assert main(["vectors", "train", str(corpus), "--out", str(tmp_path / "v.vec"), "--dimension", "16"]) == 0
    vectors = load(tmp_path / "v.vec")
    assert set(vectors) == {*LUNG, *HEART, "Fever", ",", "ECG", "rales"}
    for word in LUNG:
        alike, unlike = ([cosine(vectors[word], vectors[w]) for w in topic] for topic in (LUNG, HEART))
        assert min(alike) > max(unlike)
    report = json.loads(capsys.readouterr().out)
    assert (report["corpus_tokens"], report["tokens_below_min_count"]) == (20_024, 4)
    assert {path.name for path in tmp_path.iterdir()} == {corpus.name, "v.vec"}


def test_a_chain_keeps_moves_and_adds_words(corpus, tmp_path):
    start = write_start(tmp_path / "start.txt", ["river", "asthma", "fever", *LUNG[:5], *HEART])
    report = train_vectors([corpus], tmp_path / "v.bin", start=tmp_path / "start.txt", epochs=1)
    vectors = load(tmp_path / "v.bin")
    assert set(vectors) - set(start) == {*LUNG[5:], ",", "ECG", "rales"}
    assert (report["continued_words"], report["new_words"]) == (16, 8)
    assert {word for word in start if (start[word] == vectors[word]).all()} == {"river", "asthma"}
    assert np.mean([cosine(start[word], vectors[word]) for word in HEART]) > 0.5  # about 0 from scratch


def test_the_seed_decides_the_file(corpus, tmp_path):
    files = []
    for seed in (1, 1, 2):
        train_vectors([corpus], tmp_path / "v.vec.gz", dimension=4, epochs=1, seed=seed)
        files.append((tmp_path / "v.vec.gz").read_bytes())
    assert files[0] == files[1] != files[2]


def test_no_word_of_a_long_line_is_lost_or_split(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_training, "_PIECE", 64)
    monkeypatch.setattr(vector_training, "_MAX_SENTENCE", 4)
    words = (LUNG + HEART) * 20
    (tmp_path / "line.txt").write_text(" ".join(words))
    sentences = list(vector_training._read_sentences([tmp_path / "line.txt"]))
    assert [word for sentence in sentences for word in sentence] == words
    assert max(map(len, sentences)) == 4


def test_mistakes_name_their_cause(corpus, tmp_path):
    start, out, latin = tmp_path / "start.txt", tmp_path / "v.vec", tmp_path / "latin.txt"
    write_start(start, ["fleuve", ","])
    latin.write_bytes("naïve".encode("latin-1"))
    for files, options, cause in [
        ([corpus], {"start": start}, "shares no words"),
        ([corpus], {"start": start, "dimension": 300}, "has 16 dimensions, not 300"),
        ([corpus], {"min_count": 10_000}, "lower --min-count"),
        ([corpus, latin], {}, "latin.txt is not UTF-8"),
        ([tmp_path], {}, "not a file"),
    ]:
        with pytest.raises(BiomtdnnError, match=cause):
            train_vectors(files, out, **options)
    assert not out.exists()


def test_a_corpus_that_vanishes_stops_the_training(corpus, tmp_path, monkeypatch):
    count = vector_training._choose_vocabulary
    monkeypatch.setattr(
        vector_training, "_choose_vocabulary", lambda *given: corpus.unlink() or count(*given)
    )
    with pytest.raises(BiomtdnnError, match="Cannot read"):
        train_vectors([corpus], tmp_path / "v.vec", dimension=4)


def test_without_gensim_the_message_names_the_extra(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "gensim", None)
    assert main(["vectors", "train", str(corpus), "--out", str(tmp_path / "v.vec")]) == 1
    assert "biomtdnn[vectors]" in capsys.readouterr().err
