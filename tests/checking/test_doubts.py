"""What a model's further heads add to a verdict, and the labels that it learns them from."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from scipy.special import expit, logit

from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.training_data.labelling import Judgement, labelled_claim
from biomtdnn.data.targets import PartScores, TargetSpec
from biomtdnn.data.task_types.tokens import as_objects
from biomtdnn.models.sentence_encoder import SentenceEncoder, TextVectors
from biomtdnn.text.tokens import word_extents
from tests.checking.fakes import FILLER, HEAD, Believer, Reader, verify

TARGETS = {
    "wrong words": TargetSpec(type="words"),
    "evidence": TargetSpec(type="sentences"),
    "kind": TargetSpec(type="label", labels=("stock", "detail")),
    "severity": TargetSpec(type="label", labels=("minor", "major")),
}


class Doubter(Believer):
    """Believes every claim as a whole, but doubts the given words. Its evidence is what has a digit."""

    manifest = Believer.manifest.model_copy(update={"heads": (HEAD.model_copy(update={"targets": TARGETS}),)})

    def __init__(self, *words, major=0.9):
        super().__init__(window=500)
        self.words, self.major = words, major

    def score(self, task, examples):
        def marks(text, extents, is_marked):
            shares = [0.98 if is_marked(text[start:end]) else 0.01 for start, end in extents]
            return PartScores(np.array(extents), np.array(shares))

        rows = {
            "wrong words": [
                marks(e.second, word_extents(e.second), self.words.__contains__) for e in examples
            ],
            "evidence": [marks(e.first, e.excerpt.extents(), re.compile(r"\d").search) for e in examples],
            "kind": [np.array([0.2, 0.8])] * len(examples),
            "severity": [np.array([1 - self.major, self.major])] * len(examples),
        }
        return replace(super().score(task, examples), targets={k: as_objects(v) for k, v in rows.items()})


def test_a_doubted_word_flags_its_sentence_and_says_why():
    statement = "Plan: **She takes** naproxen as needed."
    [passed], [verdict] = (
        verify("She takes naproxen.", statement, reader=Doubter(*w)) for w in ((), ("as", "needed"))
    )
    assert (passed.flagged, passed.spans, passed.severity) == (False, (), None)
    assert (verdict.flagged, verdict.severity) == (True, "major")
    [span] = verdict.spans
    assert (statement[span.start : span.end], span.text, span.label) == ("as needed", "as needed", "detail")
    assert "\u201cas needed\u201d" in verdict.reason
    assert verdict.support == pytest.approx(1 - expit((logit(0.2) + logit(0.98)) / 2))
    assert (verdict.with_flag(0.01).spans, verdict.with_flag(0.01).severity) == ((), None)


def test_an_item_of_a_split_list_is_marked_where_it_stands_in_the_statement():
    statement = "She denies chest pain, nausea, back pain, or fever."
    [verdict] = verify("She denies chest pain.", statement, reader=Doubter("back", "fever", major=0.1))
    assert len(verdict.claims) == 4 and verdict.severity == "minor"
    assert [(span.start, span.text) for span in verdict.spans] == [(31, "back"), (45, "fever")]


def test_an_error_that_only_code_found_is_never_called_minor_or_given_arbitrary_words():
    [verdict] = verify("She takes warfarin 5 mg.", "She takes warfarin 50 mg.", reader=Doubter(major=0.1))
    assert (verdict.label, verdict.spans, verdict.severity) == ("contradicted", (), "major")


def test_words_that_claims_share_are_marked_once():
    [verdict] = verify("She has nausea.", "She denies nausea, cough, or fever.", reader=Doubter("denies"))
    assert [span.text for span in verdict.spans] == ["denies"]


def test_caution_leans_towards_a_flag_on_a_transcript_and_not_on_a_written_note():
    reader = Believer()
    reader.manifest = reader.manifest.model_copy(update={"checker": {"caution_for_speech": 2}})
    sources = "She has gout.", "Doctor: Any gout?\nPatient: Yes.\nDoctor: I see.\nPatient: It hurts."
    [written], [spoken] = (verify(source, "She has gout.", reader=reader) for source in sources)
    assert (written.support, spoken.support) == pytest.approx((0.8, expit(logit(0.8) - 2)))
    assert (written.flagged, spoken.flagged) == (False, True)


def test_the_evidence_head_chooses_the_passages_that_are_shown():
    [verdict] = verify("Naproxen helps. Naproxen, 2 tablets.", "She takes naproxen.", reader=Doubter())
    assert [one.text for one in verdict.evidence] == ["Naproxen, 2 tablets."]


def test_not_stated_shows_the_nearest_passages():
    [verdict] = verify(f"{FILLER} The left knee is swollen.", "The knee is red.", reader=Reader())
    assert (verdict.label, verdict.conflicting, verdict.spans) == ("not stated", False, ())
    assert (verdict.evidence[0].label, verdict.evidence[0].text) == (
        "not stated",
        "The left knee is swollen.",
    )


def test_a_sentence_encoder_finds_a_passage_that_shares_no_word(monkeypatch):
    class Meanings:
        def read(self, texts):
            vectors = (np.eye(2)[int(bool(re.search("blorp|zonk", text)))] for text in texts)
            return [
                TextVectors(v, np.tile(v, (len(word_extents(t)), 1)))
                for v, t in zip(vectors, texts, strict=True)
            ]

    monkeypatch.setattr("biomtdnn.checking.evidence.windows.open_sentence_encoder", lambda name: Meanings())
    for name, is_found in ((None, False), ("any", True)):
        note = NoteEvidence(
            f"{FILLER} Then a loud blorp came.", open_analyser(), CheckerConfig(sentence_encoder=name)
        )
        assert ("blorp" in note.windows("A zonk.")[0].example.first) == is_found


def test_the_sentence_encoder_is_the_mean_of_stock_transformers_tokens(encoder):
    texts = ["The patient has a fever.", "Cough"]
    for text, read in zip(texts, SentenceEncoder(encoder()).read(texts), strict=True):
        inputs = transformers.AutoTokenizer.from_pretrained(encoder())(text, return_tensors="pt")
        with torch.no_grad():
            mean = transformers.AutoModel.from_pretrained(encoder())(**inputs)[0][0].mean(0)
        np.testing.assert_allclose(read.whole, mean / mean.norm(), atol=1e-5)
        assert len(read.words) == len(text.split())


def test_only_the_claim_with_the_wrong_words_is_labelled_an_error():
    source, statement = "She denies nausea. She denies cough.", "She denies nausea, fever, or cough."
    judged = Judgement(statement, "not stated", [(0, 18), (19, 36)], [(19, 24)], "invented", "major")
    rows = [
        labelled_claim(judged, one, True) for one in NoteEvidence(source, open_analyser()).windows(statement)
    ]
    assert [one.label for one in rows] == ["entailment", "neutral", "entailment"]
    assert [rows[1].second[start:end] for start, end in rows[1].targets["wrong words"]] == ["fever"]
    assert (rows[1].targets["kind"], "kind" in rows[0].targets) == ("invented", False)


def test_a_faithful_claim_whose_evidence_was_missed_is_not_trained_on():
    source = f"{FILLER} Then a long and very loud blorp came from the far end."
    [window] = NoteEvidence(source, open_analyser()).windows("A zonk.")
    judged = Judgement("A zonk.", "supported", [(len(FILLER) + 1, len(source))])
    assert labelled_claim(judged, window, is_training=True) is None
    assert labelled_claim(judged, window, is_training=False).label == "entailment"
