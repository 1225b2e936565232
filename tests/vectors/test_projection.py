import json

import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist

from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.vectors import projection as vector_projection
from biomtdnn.vectors.files import read_vectors
from biomtdnn.vectors.projection import SharedWords, project_vectors, score_projection, split_shared_words


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(vector_projection, "_MAX_ROUNDS", 40)
    monkeypatch.setattr(vector_projection, "_BLOCK", 64)


def write(path, words, table):
    rows = zip(words, table.tolist(), strict=True)
    path.write_text("".join(f"{word} {' '.join(map(str, row))}\n" for word, row in rows))
    return path


def spaces(tmp_path, true_map):
    """1,000 shared words. The source alone has the next 100, and the target alone 100 more."""
    draw = np.random.default_rng(0)
    words, inputs = [f"w{row}" for row in range(1200)], draw.normal(size=(1200, 4))
    outputs = true_map(inputs @ draw.normal(size=(4, 7)), draw)
    source = write(tmp_path / "source.txt", ["W0", *words[1099::-1]], inputs[[5, *range(1099, -1, -1)]])
    target = write(
        tmp_path / "target.txt", words[:1000] + words[1100:], np.delete(outputs, slice(1000, 1100), 0)
    )
    return source, target, dict(zip(words, outputs, strict=True))


def test_a_curved_map_is_learnt_and_applied_to_the_words_that_the_target_lacks(tmp_path, capsys):
    source, target, truth = spaces(tmp_path, lambda mixed, _: np.abs(mixed))
    assert main(["vectors", "project", str(source), str(target), "--out", str(tmp_path / "m.vec")]) == 0
    report = json.loads(capsys.readouterr().out)
    errors = {name: scores["mean_squared_error"] for name, scores in report["held_out"].items()}
    assert errors["non_linear"] < errors["linear"] / 20
    assert errors["mean_vector"] == pytest.approx(np.var(list(truth.values()), axis=0).mean(), rel=0.3)
    assert (report["added_words"], report["merged_words"]) == (100, 1200)

    merged = dict(zip(*read_vectors(tmp_path / "m.vec", None), strict=True))
    assert set(merged) == set(truth)  # "W0" would hide the true vector of "w0"
    assert all((merged[word] == row).all() for word, row in zip(*read_vectors(target, None), strict=True))
    added = [f"w{row}" for row in range(1000, 1100)]
    assert np.mean([(merged[word] - truth[word]) ** 2 for word in added]) < errors["linear"] / 20
    assert set(added) <= set(read_vectors(tmp_path / "m.vec", 202)[0])


def test_the_linear_map_recovers_a_linear_relation(tmp_path):
    source, target, _ = spaces(tmp_path, lambda mixed, _: 3 * mixed + 1)
    scores = project_vectors(source, target, tmp_path / "m.bin")["held_out"]["linear"]
    assert scores["mean_squared_error"] < 1e-3
    assert scores["precision_at_1"] == 1


def test_unrelated_sets_score_at_chance_and_the_seed_decides(tmp_path):
    source, target, _ = spaces(tmp_path, lambda mixed, draw: draw.normal(size=mixed.shape))
    first, again, other = (project_vectors(source, target, tmp_path / "m.bin", seed=s) for s in (1, 1, 2))
    assert first == again
    assert first["held_out"] != other["held_out"]
    assert first["held_out"]["non_linear"]["mean_squared_error"] > 0.85
    assert first["held_out"]["non_linear"]["precision_at_10"] < 0.06


def test_scores_match_a_full_distance_matrix():
    draw = np.random.default_rng(0)
    target = draw.normal(size=(300, 5)).astype(np.float16)
    rows = draw.permutation(300)[:101]
    source = (target[rows] + draw.normal(0, 0.6, (101, 5))).astype(np.float16)
    pairs = SharedWords(torch.tensor(source), torch.tensor(target), torch.tensor(np.c_[np.arange(101), rows]))
    distances = cdist(source.astype(float), target.astype(float), "cosine")
    ranks = (distances.argsort(1) == rows[:, None]).argmax(1) + 1
    assert score_projection(lambda inputs: inputs, pairs) == pytest.approx(
        {
            "mean_squared_error": np.mean((source.astype(float) - target[rows]) ** 2),
            "cosine": 1 - distances[np.arange(101), rows].mean(),
            "precision_at_1": np.mean(ranks == 1),
            "precision_at_10": np.mean(ranks <= 10),
            "median_rank": np.median(ranks),
        },
        abs=1e-4,
    )


def test_no_word_is_in_two_parts():
    parts = split_shared_words(SharedWords(torch.empty(0), torch.empty(0), torch.arange(30_000)))
    assert [len(part) for part in parts] == [2000, 2000, 26_000]
    assert len(torch.cat([part.rows for part in parts]).unique()) == 30_000


@pytest.mark.parametrize(("shared", "cause"), [(0, "share no words"), (7, "share 7 words")])
def test_too_few_shared_words_are_refused(tmp_path, shared, cause):
    source = write(tmp_path / "a.txt", [f"w{row}" for row in range(200)], np.ones((200, 3)))
    target = write(tmp_path / "b.txt", [f"w{row - shared}" for row in range(200, 400)], np.ones((200, 2)))
    with pytest.raises(BiomtdnnError, match=cause):
        project_vectors(source, target, tmp_path / "m.vec")
