"""The bundled clinical sample is whole, leak-free, and cannot be solved from its hypotheses alone."""

import json
import re
from collections import Counter, defaultdict
from statistics import mean

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline

from biomtdnn.files.locations import builtin_folder

PREMISES = {"train": 730, "dev": 219, "test": 80}
LABELS = ["contradiction", "entailment", "neutral"]
FIELDS = {"pairID", "gold_label", "sentence1", "sentence2", "specialty", "phenomenon"}
CUES = {
    "negation": r"\b(no|not|never|without|cannot|none|neither|nor|nothing|denies)\b",
    "normality": r"\b(normal|normally|unremarkable|healthy|intact|clear)\b",
}


@pytest.fixture(scope="module")
def splits():
    folder = builtin_folder("tasks") / "clinical-sample"
    return {
        name: [json.loads(line) for line in (folder / f"{name}.jsonl").read_text("utf-8").splitlines()]
        for name in PREMISES
    }


@pytest.fixture(scope="module")
def rows(splits):
    return [row for split in splits.values() for row in split]


def words(text):
    return tuple(re.findall(r"\w+", text.lower()))


def hypotheses(rows, label):
    return [row["sentence2"] for row in rows if row["gold_label"] == label]


def test_sizes(splits):
    assert {name: len(split) for name, split in splits.items()} == {
        name: 3 * count for name, count in PREMISES.items()
    }


def test_every_field_is_filled(rows):
    assert [row for row in rows if set(row) != FIELDS or not all(row.values())] == []


def test_each_premise_has_each_label_once(rows):
    labels = defaultdict(list)
    for row in rows:
        labels[row["sentence1"]].append(row["gold_label"])
    assert [premise for premise, found in labels.items() if sorted(found) != LABELS] == []


def test_no_premise_is_in_two_splits(splits):
    seen = Counter(
        premise for split in splits.values() for premise in {words(row["sentence1"]) for row in split}
    )
    assert [premise for premise, count in seen.items() if count > 1] == []


def test_no_duplicates(rows):
    assert len({row["pairID"] for row in rows}) == len(rows)
    assert len({(words(row["sentence1"]), words(row["sentence2"])) for row in rows}) == len(rows)


@pytest.mark.parametrize("cue", CUES)
def test_cue_words_are_spread_over_the_labels(rows, cue):
    counts = [
        sum(bool(re.search(CUES[cue], text, re.IGNORECASE)) for text in hypotheses(rows, label))
        for label in LABELS
    ]
    assert min(counts) >= 40
    assert max(counts) / sum(counts) < 0.4


def test_hypotheses_are_as_long_under_each_label(rows):
    lengths = [mean(len(text.split()) for text in hypotheses(rows, label)) for label in LABELS]
    assert max(lengths) - min(lengths) < 0.5


@pytest.mark.parametrize("order", ["file", "pairID"])
def test_order_does_not_reveal_the_label(rows, order):
    ordered = rows if order == "file" else sorted(rows, key=lambda row: row["pairID"])
    labels = [row["gold_label"] for row in ordered]
    # Blocks of one label would repeat at lag 1, and a fixed cycle of the three at lag 3.
    for lag in (1, 3):
        repeats = mean(first == second for first, second in zip(labels, labels[lag:], strict=False))
        assert repeats == pytest.approx(1 / 3, abs=0.05)


@pytest.mark.parametrize("longest_ngram", [1, 2])
def test_hypothesis_alone_does_not_give_the_label(rows, longest_ngram):
    classifier = make_pipeline(
        CountVectorizer(token_pattern=r"\w+", ngram_range=(1, longest_ngram)),
        LogisticRegression(max_iter=1000),
    )
    accuracy = cross_val_score(
        classifier,
        [row["sentence2"] for row in rows],
        [row["gold_label"] for row in rows],
        groups=[row["sentence1"] for row in rows],
        cv=GroupKFold(5),
    ).mean()
    print(f"hypothesis-only accuracy, n-grams up to {longest_ngram}: {accuracy:.1%}")
    assert accuracy < 0.45
