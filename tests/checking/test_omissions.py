"""What the checker does around a model for omissions, whose answers here are known."""

import datetime
import random
import re
import zlib

import numpy as np
import pytest

import biomtdnn
from biomtdnn import Note
from biomtdnn.checking.analysis import open_analyser
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.checking.omissions import emptiness
from biomtdnn.checking.omissions.cues import NoteCues
from biomtdnn.checking.omissions.heads import KINDS
from biomtdnn.checking.omissions.stretches import SourceWords
from biomtdnn.checking.omissions.synonyms import with_source_names
from biomtdnn.checking.statements import read_summary
from biomtdnn.checking.training_data.deletions import with_deletions
from biomtdnn.data.real_omissions import JudgedNote, LabelledFact, LabelledVisit
from biomtdnn.data.targets import PartScores
from biomtdnn.data.tasks import load_task
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Scored
from biomtdnn.models.manifest import Manifest
from biomtdnn.models.sentence_encoder import TextVectors
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.tokens import word_extents
from tests.checking.fakes import Believer

FACTS = {  # each with its kind, and whether it is major
    r"warfarin(?: \d+ mg)?": ("medication", True),
    r"(?:left|right) knee pain": ("complaint", True),
    "hay fever": ("history", False),
    r"latex \(hives": ("history", False),
}
TARGETS = ("fact", "opening", "major", *KINDS)
VISIT = (
    "Doctor: Lovely weather \U0001f31e today.\nPatient: I have left knee pain, hay fever too.\n"
    "Doctor: Keep taking warfarin 5 mg.\nPatient: Yes, it is left knee pain."
)
WHOLE = "She has left knee pain and hay fever. She takes warfarin 5 mg."


class WordVectors:
    """Gives each word a direction of its own, but none to a number or a side."""

    def read(self, texts):
        found = []
        for text in texts:
            words = [text[start:end].lower() for start, end in word_extents(text)]
            rows = np.eye(512, dtype=np.float32)[[zlib.crc32(word.encode()) % 512 for word in words]]
            whole = rows[[word.isalpha() and word not in ("left", "right") for word in words]].sum(0)
            found.append(TextVectors(whole / max(np.linalg.norm(whole), 1), rows))
        return found


class Marker:
    """Marks the listed facts. One is covered if the summary has its words, and partly if it has the first."""

    head = HeadSpec(name="fact-coverage", type="single", labels=("omitted", "covered", "partly covered"))
    manifest = Manifest(encoder="fake", max_length=512, heads=(head,), stages=(), experiment="")
    method, linking, second_reader, omissions = Believer.method, None, None, None
    precision = "fp32"

    def __init__(self):
        self.stretches = 0

    def score(self, task, examples):
        stats = InputStats(np.zeros(len(examples), bool))
        if task == "fact-coverage":
            has = [one.cues["word in note"] for one in examples]
            answers = [1 if all(own) else 2 * int(own[0]) for own in has]
            return Scored(np.log(0.01 + 0.97 * np.eye(3)[answers]), stats)
        self.stretches += len(examples)
        rows = [self.marks(one.first) for one in examples]
        return Scored(None, stats, targets={name: [row[name] for row in rows] for name in rows[0]})

    def marks(self, text):
        extents = np.array(word_extents(text))
        shares = {name: np.zeros(len(extents)) for name in TARGETS}
        for pattern, (kind, is_major) in FACTS.items():
            for found in re.finditer(pattern, text):
                own = np.flatnonzero((found.start() <= extents[:, 0]) & (extents[:, 0] < found.end()))
                shares["fact"][own] = shares[kind][own] = shares["opening"][own[0]] = 0.9
                shares["major"][own] = 0.9 * is_major
        return {name: PartScores(extents, own) for name, own in shares.items()}


@pytest.fixture
def engine(monkeypatch):
    monkeypatch.setattr("biomtdnn.checking.omissions.finder.open_sentence_encoder", lambda _: WordVectors())
    engine = Believer(512)
    engine.omissions = Marker()
    return engine


def listed(engine, source, summary):
    return [one.text for one in Checker(engine).review(source, summary).omissions]


def test_the_task_has_the_targets_that_the_finder_reads():
    assert set(load_task("source-facts").targets) == set(TARGETS)


def test_omissions_come_once_each_with_the_most_harmful_first_and_point_into_the_source(engine):
    review = Checker(engine).review(VISIT, "She takes warfarin 5 mg.")
    found = [(VISIT[one.start : one.end], one.kind, one.severity) for one in review.omissions]
    assert found == [("left knee pain", "complaint", "major"), ("hay fever", "history", "minor")]
    assert (review.faithfulness, review.coverage, review.passed) == (1, pytest.approx(1 / 3), False)
    assert (
        review.to_dict()["omissions"][0]["text"] == "left knee pain" and "hay fever" in review._repr_html_()
    )


def test_only_a_major_omission_fails_a_summary_and_the_search_can_be_turned_off(engine):
    whole, short = (
        Checker(engine).review(VISIT, one) for one in (WHOLE, WHOLE.replace(" and hay fever", ""))
    )
    assert (whole.omissions, whole.coverage, whole.passed) == ((), 1, True)
    assert (len(short.omissions), short.passed) == (1, True)
    off = Checker(engine, omissions=False).review(VISIT, "She has hay fever.")
    assert (off.omissions, off.coverage, off.passed) == ((), None, True)


def test_what_stands_under_allergies_is_an_allergy_and_keeps_its_bracket(engine):
    [one] = Checker(engine).review("Allergies: latex (hives).", "Seen today.").omissions
    assert (one.text, one.kind) == ("latex (hives)", "allergy")
    assert one.severity == "major"  # whatever the model says


def test_a_drug_without_its_dose_is_partly_covered(engine):
    [one] = Checker(engine).review(VISIT, WHOLE.replace(" 5 mg", "")).omissions
    assert (one.text, one.partly) == ("warfarin 5 mg", True)


def test_a_summary_gets_the_sources_name_for_the_same_thing_and_for_no_other():
    analyser = open_analyser()
    facts = [analyser.read(one) for one in ("keep taking Lipitor", "your high blood pressure")]
    summary = ["Continue atorvastatin for now.", "Hypertension.", "Stop simvastatin.", "Lipitor."]
    expected = [
        "Continue atorvastatin (Lipitor) for now.",
        "Hypertension (high blood pressure).",
        *summary[2:],
    ]
    assert with_source_names(summary, facts, analyser) == expected


def test_another_side_or_dose_is_another_fact_unless_it_is_a_correction(engine):
    both = "Patient: I have left knee pain. I also have right knee pain."
    assert len(listed(engine, both, "Seen today.")) == 2
    corrected = "Doctor: Take warfarin 5 mg. Sorry, I mean warfarin 3 mg."
    assert listed(engine, corrected, "Seen today.") == ["warfarin 3 mg"]
    assert listed(engine, corrected, "She takes warfarin 3 mg.") == []


def test_in_a_record_the_latest_note_states_a_fact_and_is_read_once(engine):
    notes = [
        Note(f"She takes warfarin {dose} mg.", f"day {day}", datetime.date(2024, 3, day))
        for day, dose in ((9, 3), (2, 5))
    ]
    checker = Checker(engine)
    record = checker.read(notes)
    [one] = checker.review(record, "Seen today.").omissions
    assert (one.note, notes[0].text[one.start : one.end]) == ("day 9", "warfarin 3 mg")
    assert not checker.review(record, "She takes warfarin 3 mg.").omissions
    assert engine.omissions.stretches == 2


def test_a_long_written_source_is_held_only_to_its_major_facts(engine):
    note = "She has hay fever. She takes warfarin 5 mg."
    assert len(listed(engine, note, "Seen today.")) == 2
    assert listed(engine, note + " She walked on the ward." * 80, "Seen today.") == ["warfarin 5 mg"]


def test_a_fact_is_found_wherever_the_rows_divide_the_source(engine):
    for before in range(90, 98):
        source = "Patient: " + "well " * before + "left knee pain."
        assert listed(engine, source, "Seen today.") == ["left knee pain"]


def test_every_word_of_any_text_is_in_one_row_under_its_own_number():
    draw, analyser = random.Random(0), open_analyser()
    pieces = ["pain", "120/80", "x" * 39 + ".5" * 9, "n't", "\r\n", "." * 30, ", ", " ", " ", "\u00e9", "-"]
    source = SourceWords(analyser.read("".join(draw.choices(pieces, k=1500))), analyser)
    owned = []
    for stretch in source.stretches():
        words, is_own = stretch.numbers(np.array(word_extents(stretch.example.first)))
        assert len(words) == len(stretch.example.cues["term"])
        owned += words[is_own].tolist()
    assert owned == list(range(len(source.extents)))


def test_a_recording_with_no_clinical_content_fails_any_note(engine):
    review = Checker(engine).review("Doctor: Hello?\nPatient: You keep cutting out.", "Seen today.")
    assert (review.problem, review.passed) == (emptiness.NO_CONTENT, False)


PROSE = "She has a cough. It began on Monday. Her chest is clear. "


@pytest.mark.parametrize(
    ("summary", "problem"),
    [
        *((one, emptiness.EMPTY) for one in ("", " \n", [], {})),
        *((one, emptiness.SAYS_NOTHING) for one in ("N/A", "None.", "Plan:\nAssessment: N/A")),
        ("I\u2019m sorry, but I can\u2019t help with that.", emptiness.REFUSAL),
        ("I am unable to generate a note from this recording.", emptiness.REFUSAL),
        ("She is a [age]-year-old with [chief complaint]. Start {{drug}} today.", emptiness.TEMPLATE),
        ("She has a cough and", emptiness.CUT_OFF),
        (PROSE + "She is taking Tylenol for fe", emptiness.CUT_OFF),
        (PROSE + "\n\nFollow-up: two weeks", None),
        ("- Cough\n- Chest clear\n- No fever\n- Continue vitamin A", None),
        ("Mrs. [Name] has a cough. Her chest is clear.", None),
        ("I was unable to complete the examination. She says I can't help coughing.", None),
        (["She has a cough and"], None),
        ("Allergies: none", None),
    ],
)
def test_a_summary_that_says_nothing_or_breaks_off_fails_with_any_model(summary, problem):
    assert emptiness.why_it_fails(read_summary(summary, may_be_empty=True)) == problem
    review = Checker(Believer(512)).review("She has a cough.", summary)
    assert review.problem == problem and not (problem and review.passed)


@pytest.mark.parametrize("summary", ["?!", "+", "\U0001f31e", ["12"], "Plan: -"])
def test_a_summary_with_no_words_keeps_no_fact(engine, summary):
    review = Checker(engine).review(VISIT, summary)
    assert (review.coverage, review.passed) == (0, False)


def test_an_empty_summary_omits_every_fact(engine):
    review = Checker(engine).review(VISIT, "")
    assert (len(review.omissions), review.coverage, review.passed) == (3, 0, False)


def test_the_recipe_trains_a_finder_that_a_checker_carries(encoder, run, tmp_path, monkeypatch):
    def place(text, words):
        return [(text.index(words), text.index(words) + len(words))]

    source = "Yes, left knee pain. Okay. On warfarin 5 mg."
    named = ("left knee pain", "warfarin 5 mg")
    facts = [
        LabelledFact(one, "history", "major", f"She has {one}.", place(source, one), [place(source, one)])
        for one in named
    ]
    notes = [
        JudgedNote("clinician", WHOLE, ["covered"] * 2, [place(WHOLE, one) for one in named]),
        JudgedNote("other", "She takes warfarin.", ["omitted", "partly covered"], [[], [(0, 19)]]),
    ]
    visits = [LabelledVisit("1", source, facts, notes)]
    monkeypatch.setattr("biomtdnn.checking.training_data.facts.read_visits", lambda *_: visits)
    monkeypatch.setattr("biomtdnn.checking.training_data.facts._small_talk", list)
    sizes = {
        "adapter": {"layers": [1], "width": 16},
        "epochs": 30,
        "learning_rate": 0.02,
        "keep_states": None,
    }
    stock = {"encoder": encoder(), "checker": {"sentence_encoder": encoder(), "same_fact_above": 2}}
    biomtdnn.train("omissions", **sizes, **stock, output=tmp_path / "finder")
    model = biomtdnn.load(run(omissions=str(tmp_path / "finder/model"), epochs=0) / "model")
    found = sorted(model.review(source, "").omissions, key=lambda one: one.start)
    assert [words in one.text for words, one in zip(named, found, strict=True)] == [True, True]
    assert model.review(source, "", omissions=False).coverage is None
    with pytest.raises(biomtdnn.BiomtdnnError, match="lacks the head"):
        run("mistaken", omissions=str(run("plain", epochs=0) / "model"), epochs=0)


def test_a_planted_omission_leaves_no_mention_of_its_fact_and_keeps_the_others():
    note = "Takes warfarin 5 mg, aspirin and metformin. Plan: continue warfarin."
    drugs = ("warfarin", "aspirin", "metformin")
    facts = [LabelledFact(one, "medication", "major", f"She is on {one}.", [], []) for one in drugs]
    visit = LabelledVisit("1", "", facts, [JudgedNote("clinician", note, ["covered"] * 3, [[(0, 43)]] * 3)])
    analyser, seen = open_analyser(), set()
    words = SourceWords(analyser.read(note), analyser)
    for seed in range(10):
        text, statuses = with_deletions(visit, words, analyser, random.Random(seed))
        assert statuses == {n: "covered" if drug in text else "omitted" for n, drug in enumerate(drugs)}
        seen.update(statuses.items())
    assert len(seen) == 6


def test_cues_tell_of_the_whole_summary_and_not_only_of_the_passages_that_are_read():
    analyser = open_analyser()
    summary = analyser.read("No fever. Takes Tylenol 500 mg. Has a rash. Uses metfornin.")
    index, fact = (
        NoteIndex(summary, analyser, 0),
        analyser.read("Fever rash acetaminophen 500 mg metformin zzz"),
    )
    cues = NoteCues(index, NoteMentions(summary), analyser).of(fact, index.passages[:1], None)
    assert cues["word in note"].tolist() == [1, 1, 0, 1, 1, 0, 0]
    assert cues["word in evidence"].tolist() == [1, 0, 0, 0, 0, 0, 0]
    assert cues["synonym in note"][2] > cues["stem in note"][2] == 0
    assert cues["amount in note"].tolist() == [0, 0, 0, 1, 1, 0, 0]
    assert (cues["term opposite"][:2].tolist(), cues["term alike"][:2].tolist()) == ([1, 0], [0, 1])
    assert cues["spelt alike"][5] > 0.7 > cues["spelt alike"][6]
