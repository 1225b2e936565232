"""The search and the verdict, around a reader whose answers are known; then the command itself."""

import json
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Scored
from biomtdnn.inference.verify.passages import LONGEST, within_limit
from biomtdnn.inference.verify.verification import Verifier, verifying_head
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.document import Document

HEAD = HeadSpec(name="nli", type="pair", labels=("neutral", "contradiction", "entailment"))
FILLER = " ".join(f"Walked {number} metres on the ward." for number in range(300))


class Reader:
    """Entails a statement whose words are all in the window, and contradicts it if "no" is there too."""

    manifest = SimpleNamespace(hypothesis_only=False)

    def __init__(self, window=40, linking=None):
        self.window, self.linking, self.premises = window, linking, []

    def score(self, task, examples):
        rows, cuts = [], []
        for example in examples:
            self.premises.append(example.first)
            first, second = (re.findall(r"\w+", text.lower()) for text in (example.first, example.second))
            seen = first[: max(self.window - len(second), 0)]
            rows.append(np.log(0.1 + 0.7 * np.eye(3)[self.answer(seen, second)]))
            cuts.append(len(seen) < len(first))
        return Scored(np.array(rows), InputStats(np.array(cuts)))

    def answer(self, premise, hypothesis):
        return (1 if "no" in premise else 2) if set(hypothesis) <= set(premise) else 0


def verify(note, *statements, reader=None, **options):
    return list(Verifier(reader or Reader(), HEAD, note).verify(statements, **options))


def test_each_verdict_with_its_evidence_from_a_long_note():
    note = f"😀 {FILLER} Febrile overnight.\r\n\r\n{FILLER} No chest\r\npain today. {FILLER}"
    reader = Reader()
    verdicts = verify(note, "Febrile", "Chest pain", "Asthma", reader=reader)
    assert [v.label for v in verdicts] == ["supported", "contradicted", "not stated"]
    assert [[e.text for e in v.evidence] for v in verdicts] == [
        ["Febrile overnight."],
        ["No chest\r\npain today."],
        [],
    ]
    assert all(note[e.start : e.end] == e.text for v in verdicts for e in v.evidence)
    assert not any(v.conflicting or v.truncated for v in verdicts)
    assert len(reader.premises) < 40  # of 900 sentences, three times


def test_an_unrelated_sentence_supports_only_where_no_related_one_speaks():
    class Guesser(Reader):
        def answer(self, premise, hypothesis):
            return 2 if premise == ["angina"] else super().answer(premise, hypothesis)

    [alone] = verify("Angina.", "Chest pain", reader=Guesser())
    [beside] = verify("Angina. No chest pain.", "Chest pain", reader=Guesser())
    assert alone.label == "supported"
    assert [e.text for e in beside.evidence] == ["No chest pain."] and not beside.conflicting


@pytest.mark.parametrize("between", ["", FILLER])
def test_conflicting_evidence_is_shown(between):
    [verdict] = verify(f"No chest pain. {between} Chest pain at night.", "Chest pain")
    assert verdict.conflicting
    assert {e.text: e.label for e in verdict.evidence} == {
        "No chest pain.": "contradicted",
        "Chest pain at night.": "supported",
    }
    assert verdict.label == verdict.evidence[0].label


@pytest.mark.parametrize(
    ("note", "statement", "label", "evidence"),
    [
        ("Fever: No  Cough: Yes", "Has cough", "supported", "Cough: Yes"),
        ("Fever: No  Cough: Yes", "Has fever", "contradicted", "Fever: No"),
        ("[x] Cough\r\n[ ] Rash", "Has rash", "contradicted", "[ ] Rash"),
        ("Doctor: Any rash?\nPatient: Nope.", "Has rash", "contradicted", "Any rash?\nPatient: Nope."),
        ("Sodium\t135-145\t118", "Sodium is low", "supported", "Sodium\t135-145\t118"),
    ],
)
def test_a_form_is_read_as_sentences_and_cited_as_written(note, statement, label, evidence):
    [verdict] = verify(note, statement)
    assert (verdict.label, verdict.evidence[0].text) == (label, evidence)


def test_only_a_denial_meets_a_long_denial_whole():
    note, reader = "No fever, chills, cough, rash or gout.", Reader()
    verify(note, "Rash", reader=reader)
    assert "No rash." in reader.premises and note not in reader.premises
    verify(note, "No fever or gout", reader=reader)
    assert note in reader.premises


@pytest.mark.parametrize("seed", range(20))
def test_every_word_is_read_in_parts_whose_offsets_are_true(seed):
    draw = random.Random(seed)
    breaks = [*" " * 8, ". ", "\n", "\r\n", "\n\n", ":\n", ": ", "\n- ", "\n1. ", " 😀 ", ", ", "\t", " ("]
    words = [f"{draw.choice('éwW')}x{number}z" for number in range(draw.choice([5, 50, 600]))]
    note = "".join(word + draw.choice(breaks if seed % 4 else [" ", "  ", "\r\n"]) for word in words)
    parts = [part for whole in Document.parse(note).passages() for part in within_limit(note, whole)]
    assert set(words) <= set(re.findall(r"\w+", " ".join(part.text for part in parts)))
    for part in parts:
        assert len(part.text) <= LONGEST
        assert part.text.endswith(" ".join(note[part.start : part.end].split()))


def test_evidence_may_span_two_sentences():
    [verdict] = verify(f"{FILLER} Started vancomycin. It caused a rash. {FILLER}", "Vancomycin caused a rash")
    assert [e.text for e in verdict.evidence] == ["Started vancomycin. It caused a rash."]


@pytest.mark.parametrize("place", [0, 59, 130, 400, 999])
def test_a_sentence_longer_than_the_window_is_read_to_its_end(place):
    words = ["stable"] * 1000
    words[place] = "febrile overnight"
    [verdict] = verify(" ".join(words), "Febrile overnight")
    assert (verdict.label, verdict.truncated) == ("supported", False)
    assert "febrile overnight" in verdict.evidence[0].text


def test_a_statement_that_fills_the_window_is_marked():
    assert verify("Febrile overnight.", "Febrile " * 50)[0].truncated


def test_an_unrelated_sentence_contradicts_nothing():
    class Contrary(Reader):
        def answer(self, premise, hypothesis):
            return 1

    verdicts = verify(
        "The patient broke a hip.", "The patient has diabetes.", "The hip is intact.", reader=Contrary()
    )
    assert [verdict.label for verdict in verdicts] == ["not stated", "contradicted"]


def test_concepts_find_a_sentence_with_no_word_in_common(snomed):
    terminology = biomtdnn.open_terminology(snomed)
    reader = Reader(linking=Linking(terminology, biomtdnn.open_linker(terminology), 1))
    verify(f"{FILLER} Has pneumonia. {FILLER} Pyrexia. {FILLER}", "Lung disease", "Fever", reader=reader)
    assert {"Has pneumonia.", "Pyrexia."} <= set(reader.premises)


def test_a_verdict_does_not_depend_on_the_other_statements():
    statements = [f"Walked {number} metres" for number in range(0, 600, 4)]
    verifier = Verifier(Reader(), HEAD, FILLER)
    together = list(verifier.verify(statements))
    assert [v.label for v in together] == ["supported"] * 75 + ["not stated"] * 75
    assert together[::10] == [next(verifier.verify([one])) for one in statements[::10]]


def test_weak_evidence_is_shown_without_a_label():
    [verdict] = verify("Febrile.", "Febrile", abstain_below=0.9)
    assert (verdict.label, len(verdict.evidence)) == (None, 1)


def test_only_a_head_with_three_verdicts_serves():
    binary = HeadSpec(name="rte", type="pair", labels=("entailment", "not_entailment"))
    assert verifying_head([binary, HEAD], None) == HEAD
    with pytest.raises(BiomtdnnError, match="has none"):
        verifying_head([binary], None)
    with pytest.raises(BiomtdnnError, match="from: nli, other"):
        verifying_head([HEAD, HEAD.model_copy(update={"name": "other"})], None)


@pytest.fixture(scope="module")
def model(settings, snomed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    biomtdnn.train("finetune-open", **settings | {"terminology": snomed}, output=folder)
    return folder / "model"


@pytest.fixture
def command(model, tmp_path, capsys):
    def run(note, statements, *flags):
        (tmp_path / "note.txt").write_bytes(note)
        (tmp_path / "statements.txt").write_bytes(statements)
        status = main(
            ["verify", str(model), str(tmp_path / "note.txt"), str(tmp_path / "statements.txt"), *flags]
        )
        out, err = capsys.readouterr()
        return err if status else [json.loads(line) for line in out.splitlines()]

    return run


def test_the_commands_evidence_is_the_models_own_answer(command, model):
    note = "Caf\xe9 worker.\r\nHas a fever. Denies cough.\r\n\r\nCXR showed pneumonia. Has asthma."
    statements = [
        f"The patient has {what}." for what in ("a fever", "a cough", "no cough", "pneumonia", "asthma")
    ]
    lines = command(note.encode("utf-8-sig"), "\r\n\r\n".join(statements).encode())
    predictor = biomtdnn.load(model)
    assert [line["statement"] for line in lines] == statements
    assert [line["label"] for line in lines] == [v.label for v in predictor.verify(note, statements)]
    cited = [(line["statement"], item) for line in lines for item in line["evidence"]]
    assert cited
    for statement, item in cited:
        assert note[item["start"] : item["end"]] == item["text"]
        [answer] = predictor.predict([(" ".join(item["text"].split()), statement)])
        assert answer.label == {"supported": "entailment", "contradicted": "contradiction"}[item["label"]]
        assert item["probability"] == pytest.approx(answer.probabilities[answer.label], abs=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_every_unicode_encoding_gives_the_same_verdicts(command, encoding):
    texts = "Caf\xe9 worker \U0001f600.\r\nHas a fever. Denies cough.", "Has a fever.\r\nHas a cough."
    expected = command(*(text.encode() for text in texts))
    assert len(expected) == 2
    assert command(*(text.encode(encoding) for text in texts)) == expected


def test_prose_is_split_into_sentences(command, model):
    summary = "He has\na fever. He has no cough."
    expected = ["He has a fever.", "He has no cough."]
    assert [line["statement"] for line in command(b"Fever.", summary.encode(), "--prose")] == expected
    assert [verdict.statement for verdict in biomtdnn.load(model).verify("Fever.", summary)] == expected


@pytest.mark.parametrize(
    ("note", "statements", "message"),
    [
        ("Caf\xe9.".encode("cp1252"), b"Fever.", "note.txt is not UTF-8"),
        (b"Fever.", "Fever.".encode("utf-16")[:-1], "statements.txt is not UTF-8"),
        (b" \n", b"Fever.", "note.txt has no text"),
        (b"a " * 500_001, b"Fever.", "over 1,000,000 characters"),
        (b"Fever.", b"Fever.\n" + b"fever " * 400, "Statement 2 has over 2,000"),
    ],
    ids=["cp1252", "cut off", "empty", "long note", "long statement"],
)
def test_a_bad_file_is_named(command, note, statements, message):
    assert message in command(note, statements)


@pytest.mark.parametrize(
    ("note", "statements"),
    [
        (None, ["a"]),
        ("a", [""]),
        ("a", [3]),
        ("a", None),
        ("a\ud800", ["a"]),
        ("a", ["a\ud800"]),
        ("a", "--"),
    ],
)
def test_bad_arguments_in_python(model, note, statements):
    with pytest.raises(BiomtdnnError):
        biomtdnn.load(model).verify(note, statements)
