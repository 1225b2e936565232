import gzip
import zipfile

import numpy as np
import pytest

from biomtdnn import BiomtdnnError
from biomtdnn.vectors.files import read_vectors
from biomtdnn.vectors.writing import check_destination, merged_order, write_vectors

WORDS = ["fever", "naïve", "Cough"]
TABLE = np.array([[0.5, -1, 2], [0.25, 0, 1], [3, 4, -0.125]], dtype="<f4")
GLOVE = "".join(
    f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, TABLE, strict=True)
).encode()


FIXED = b"".join(b"w%d 0.1250 -0.5000 0.3750\n" % row for row in range(10))


def binary(between):
    return b"3 3\n" + between.join(
        w.encode() + b" " + row.tobytes() for w, row in zip(WORDS, TABLE, strict=True)
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("windows.txt", b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n\r\n")),
        ("tabs.txt", GLOVE.replace(b" ", b"\t")),
        ("repeated.txt", GLOVE + b"fever 9 9 9\n"),
        ("word2vec.txt", b"3 3\n" + GLOVE),
        ("fasttext.vec", b"3 3\n" + GLOVE.replace(b"\n", b" \n")),
        ("word2vec.bin", binary(b"\n")),
        ("tight.bin", binary(b"")),
        ("word2vec.bin.gz", gzip.compress(binary(b"\n"), mtime=0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_format_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    words, table = read_vectors(tmp_path / name, 100)
    assert words == WORDS
    np.testing.assert_array_equal(table, TABLE)


def test_a_token_may_hold_spaces_and_the_limit_is_announced(tmp_path, caplog):
    (tmp_path / "v.txt").write_bytes(GLOVE + b". . . 1 2 3\nlast 1 2 3\n")
    assert read_vectors(tmp_path / "v.txt", 4)[0] == [*WORDS, ". . ."]
    assert "first 4 words" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("short.txt", GLOVE + b"rash 1 2\n", "line 4: expected a word and 3 numbers"),
        ("long.txt", GLOVE + b"rash 0.1 0.2 0.3 0.4\n", "line 4: expected a word and 3 numbers"),
        ("cut.vec", b"5 3\n" + GLOVE, "holds 3 of 5"),
        ("cut.bin", binary(b"\n")[:-3], "holds 2 of 3"),
        ("cut.txt.gz", gzip.compress(GLOVE, mtime=0)[:-12], "damaged or cut off"),
        ("nan.txt", GLOVE + b"rash nan 1 2\n", "not finite"),
        ("header.vec", b"3 4\n" + GLOVE, "line 2: .* It has 3: .* header gives the wrong one"),
        ("narrow.vec", b"3 2\n" + GLOVE, "line 2: .* It has 3"),
        ("narrow.bin", binary(b"\n").replace(b"3 3", b"1 2"), "header is wrong"),
        ("row.txt", GLOVE + b"rash 0.1 0.2", "line 4: .* cut off"),
        ("sign.txt", GLOVE + b"rash 0.1 0.2 -", "line 4: .* cut off"),
        ("number.txt", FIXED[:-3], "cut off inside its last number"),
        ("number.vec", b"10 3\n" + FIXED[:-3], "cut off inside its last number"),
        ("binary.vec", binary(b"\n"), "ends in .bin"),
        ("prose.txt", b"No acute distress today\n", "is this a vector file"),
        ("page.zip", b"<html>", "damaged or cut off"),
        ("empty.txt", b"", "does not start as word vectors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BiomtdnnError, match=cause):
        read_vectors(tmp_path / name, 100)


def test_a_missing_last_line_break_is_only_a_warning_where_nothing_shows_a_cut(tmp_path, caplog):
    (tmp_path / "fixed.txt").write_bytes(FIXED[:-1])
    assert len(read_vectors(tmp_path / "fixed.txt", None)[0]) == 10
    assert not caplog.text
    (tmp_path / "free.txt").write_bytes(GLOVE[:-1])
    assert read_vectors(tmp_path / "free.txt", None)[0] == WORDS
    assert "without a line break" in caplog.text


def test_a_zip_is_read_in_place_and_its_members_can_be_named(tmp_path):
    path = tmp_path / "glove.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("set/a.txt", GLOVE)
        archive.writestr("__MACOSX/set/._a.txt", b"junk")
    assert read_vectors(path, None)[0] == WORDS
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("b.bin", binary(b"\n"))
    for wrong in (path, path / "c.txt"):
        with pytest.raises(BiomtdnnError, match=r"holds set/a\.txt, b\.bin\. Name one"):
            read_vectors(wrong, None)
    np.testing.assert_array_equal(read_vectors(path / "b.bin", None)[1], TABLE)


@pytest.mark.parametrize("name", ["v.vec", "v.bin", "v.vec.gz", "v.bin.gz"])
def test_files_of_many_blocks_go_to_and_from_gensim_unchanged(tmp_path, name, caplog):
    keyed = pytest.importorskip("gensim.models").KeyedVectors
    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    table = np.tile(every[np.isfinite(every)], 4).reshape(-1, 64)
    words = [f"é\xa0{row}" for row in range(len(table))]
    path, is_binary = tmp_path / name, ".bin" in name
    write_vectors(path, words, table[:100], table[100:], np.arange(len(table))[::-1])
    theirs = keyed.load_word2vec_format(path, binary=is_binary)
    assert theirs.index_to_key == words[::-1]
    np.testing.assert_array_equal(theirs.vectors.astype(np.float16), table[::-1])

    theirs.save_word2vec_format(str(path), binary=is_binary)
    for limit in (None, len(words), 3000):
        caplog.clear()
        found, vectors = read_vectors(path, limit)
        assert found == words[::-1][:limit]
        np.testing.assert_array_equal(vectors, table[::-1][:limit])
        assert len(caplog.records) == (limit == 3000)


def test_words_that_are_left_out_are_counted(tmp_path, caplog):
    (tmp_path / "v.txt").write_bytes(GLOVE + b"fever 9 9 9\n. . . 1 2 3\n")
    words, table = read_vectors(tmp_path / "v.txt", None)
    assert write_vectors(tmp_path / "v.bin", words, table, table[:0], np.arange(4)) == 3
    assert read_vectors(tmp_path / "v.bin", None)[0] == WORDS
    assert "repeats words: kept the first of each and left out 1" in caplog.text
    assert "Left out 1 words with spaces" in caplog.text


def test_the_commonest_words_of_both_sets_survive_any_cut():
    second = np.random.default_rng(0).permutation([*range(900, 1000), *range(1000, 1050)]).tolist()
    order = merged_order(1000, second).tolist()
    assert sorted(order) == list(range(1050))
    for n in (1, 10, 150):
        assert {*range(n), *second[:n]} <= set(order[: 2 * n])


def test_a_hopeless_or_harmful_destination_is_refused(tmp_path):
    given = tmp_path / "given.txt"
    given.touch()
    check_destination(tmp_path / "new" / "out.vec", [given])
    for path, cause in [(given, "also an input"), (tmp_path, "file name"), (given / "out", "not a folder")]:
        with pytest.raises(BiomtdnnError, match=cause):
            check_destination(path, [given])


@pytest.fixture
def fasttext_model(tmp_path):
    fasttext = pytest.importorskip("gensim.models.fasttext")
    text = [["fever", "naïve", "a", "cough", "coughing", "fever", "cough", "fever"]] * 20
    model = fasttext.FastText(text, vector_size=8, bucket=50, min_count=1, workers=1, sample=0, seed=0)
    fasttext.save_facebook_model(model, str(tmp_path / "model.bin"))
    return tmp_path / "model.bin", model.wv


def test_a_fasttext_model_gives_gensims_vectors(fasttext_model, monkeypatch):
    path, theirs = fasttext_model
    monkeypatch.setattr("biomtdnn.vectors.fasttext._BLOCK_NUMBERS", 24)
    for limit in (None, 2):
        words, table = read_vectors(path, limit)
        assert words == theirs.index_to_key[:limit]
        np.testing.assert_allclose(table, theirs.vectors[:limit], rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("size", [8, 100, 600], ids=["header", "vocabulary", "table"])
def test_a_cut_off_fasttext_model_is_refused(fasttext_model, size):
    path, _ = fasttext_model
    path.write_bytes(path.read_bytes()[:size])
    with pytest.raises(BiomtdnnError, match="fastText model that is cut off"):
        read_vectors(path, None)
