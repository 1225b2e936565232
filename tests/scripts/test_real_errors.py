"""The labelled sentences of machine-written notes, and the benchmark that scores a checker on them."""

import itertools
import json
import shutil

import pytest

from benchmarks.accuracy.real_errors import agreement
from benchmarks.accuracy.real_errors.run import answer_note
from biomtdnn import BiomtdnnError
from biomtdnn.checking.checker import Checker
from biomtdnn.data.real_errors import LabelledNote, LabelledSentence, read_labelled_notes, read_records
from biomtdnn.files.locations import builtin_folder
from tests.checking.fakes import Reader

SPLITS = ("train", "dev", "test")


def test_no_visit_is_in_two_splits_here_or_among_the_note_statements():
    visits = []
    for split in SPLITS:
        lines = (builtin_folder("tasks") / f"note-statements/{split}.jsonl").read_bytes().splitlines()
        planted = {json.loads(line)["note"].partition("/")[2] for line in lines}
        visits.append(planted | {note["visit"] for note in read_records(split)})
    assert all(first.isdisjoint(second) for first, second in itertools.combinations(visits, 2))


def test_the_recorded_agreement_is_that_of_the_labels():
    recorded = builtin_folder("tasks").parent / "results/real-errors/agreement.json"
    assert json.loads(recorded.read_bytes()) == agreement.measure()


def test_a_labelled_sentence_is_answered_by_every_verdict_that_overlaps_it():
    text = "She has gout. She has asthma. She has gout."
    sentences = [LabelledSentence(0, 29, "not stated", []), LabelledSentence(30, 43, "supported", [(0, 13)])]
    answers = answer_note(Checker(Reader()), LabelledNote("1", "gpt4", "She has gout.", text, sentences))
    assert [(one["flagged"], one["evidence_read"]) for one in answers] == [(True, 0), (False, 1)]


@pytest.mark.real_data
def test_the_offsets_fit_the_published_texts(real_data):
    for note in (note for name in (*SPLITS, "second") for note in read_labelled_notes(name, real_data)):
        for one in note.sentences:
            assert bool(one.wrong) == bool(one.severity) == (one.label in ("contradicted", "not stated"))
            assert all(one.start <= start < end <= one.end for start, end in one.wrong or ())
            assert note.text[one.start : one.end].strip()
            assert all(note.transcript[start:end].strip() for start, end in one.evidence)


@pytest.mark.real_data
def test_text_that_differs_from_what_was_labelled_is_refused(real_data, tmp_path):
    for name in ("aci_bench", "aci_bench_generated"):
        shutil.copytree(real_data / name, tmp_path / name, copy_function=shutil.copyfile)
    changed = tmp_path / "aci_bench_generated/test1_gpt4.csv"
    changed.write_bytes(changed.read_bytes().replace(b"patient", b"Patient"))
    with pytest.raises(BiomtdnnError, match="not the text that was labelled"):
        read_labelled_notes("test", tmp_path)
