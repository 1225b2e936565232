"""The note statements, and the pairs that are made from them."""

import itertools
import json
import random

import pytest

from benchmarks.accuracy.notes.scored_summaries import read_scored_summaries
from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.training_data.changes import changed_claims
from biomtdnn.checking.training_data.pairs import claim_split
from biomtdnn.data.note_statements import read_statements
from biomtdnn.data.sources import MissingData
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import builtin_folder

SPLITS = ("train", "dev", "test")


def test_no_visit_is_in_two_splits_and_none_is_a_scored_dialogue():
    visits = []
    for split in SPLITS:
        lines = (builtin_folder("tasks") / f"note-statements/{split}.jsonl").read_bytes().splitlines()
        visits.append({json.loads(line)["note"].partition("/")[2] for line in lines})
    assert all(first.isdisjoint(second) for first, second in itertools.combinations(visits, 2))
    assert not any(visit.startswith("validation") for visit in set.union(*visits))


def test_missing_notes_say_where_to_put_them(monkeypatch):
    def fail(url, checksum):
        raise BiomtdnnError(f"Cannot download {url}.")

    monkeypatch.setattr("biomtdnn.data.note_statements.download", fail)
    with pytest.raises(MissingData, match=r"raw\.githubusercontent.*BIOMTDNN_DATA=DATA"):
        read_statements("dev")


def test_a_changed_claim_differs_in_one_fact_that_the_note_does_not_bear_out():
    note, reader = "She takes Tylenol 500 mg for her left knee. Also on naproxen.", open_analyser()
    [window] = NoteEvidence(note, reader).windows("She takes Tylenol 500 mg for the left knee.")
    changes = dict(
        change[:2]
        for seed in range(40)
        for change in changed_claims(window, note, reader, random.Random(seed))
    )
    assert changes["She takes Tylenol 500 mg for the right knee."] == "contradiction"
    assert changes["She takes Tylenol 250 mg for the left knee."] == "contradiction"
    assert changes["Her mother takes Tylenol 500 mg for the left knee."] == "neutral"
    drugs = {text.split()[2] for text in changes if text.startswith("She")} - {"Tylenol"}
    assert drugs and drugs.isdisjoint({"acetaminophen", "paracetamol", "naproxen"})


@pytest.mark.real_data
def test_the_offsets_fit_the_published_notes(real_data):
    for row in (row for split in SPLITS for row in read_statements(split, real_data)):
        assert all(row.note[start:end] == row.note[start:end].strip() != "" for start, end in row.evidence)
        assert (row.wrong is None) == (row.label == "supported")
    assert [row.label == "supported" for row in read_scored_summaries(real_data)].count(True) == 256


@pytest.mark.real_data
def test_the_dev_claims_are_more_than_their_statements_and_of_every_label(real_data):
    examples = claim_split("dev", real_data).examples
    assert len(examples) > len(read_statements("dev", real_data))
    assert {example.label for example in examples} == {"entailment", "neutral", "contradiction"}
