"""`biomtdnn adapt` on the review page's corrections, against `biomtdnn review` on the same file."""

import json
import shutil
from collections import Counter
from unittest.mock import Mock

import pytest
import transformers
from scipy.special import logit

import biomtdnn
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.config import Correction, checker_settings
from biomtdnn.checking.training_data.corrections import CheckedRows, verdict_labels
from biomtdnn.cli.main import main
from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.data.sources import MissingData
from biomtdnn.experiments.adaptation import correcting, earlier
from biomtdnn.experiments.adaptation.ladder import Choice, Trial, flags
from biomtdnn.files.archives import SourceFile
from biomtdnn.inference.options import Options
from biomtdnn.models.manifest import read_manifest
from tests.checking.fakes import FILLER, HEAD, Reader
from tests.reviewing import review
from tests.tiny import STOCK_LABELS

LABELS = {"supported": "entailment", "contradicted": "contradiction", "not stated": "neutral"}
CASES = [
    ("She takes warfarin 5 mg daily.", "entailment"),
    ("She takes warfarin 50 mg daily.", "contradiction"),
    ("She has a fever and she has a cough.", "entailment"),
    ("She has a fever and she has gout.", "neutral"),
    ("It was treated with aspirin.", "entailment"),
]
# As the page writes them. The pair beside the note is not what the checker reads.
CORRECTIONS = [
    {"id": f"{number}-{place}", "premise": "Unread.", "hypothesis": statement, "label": label}
    | {"note_id": f"s{number}", "statement": statement, "previous": "She has a fever."}
    | {"note": f"Has a fever, treated with aspirin. Has a cough. Walked {number} m. Warfarin 5 mg daily."}
    for number in range(6)
    for place, (statement, label) in enumerate(CASES)
]
OMISSIONS = [
    {"note_id": row["note_id"], "note": row["note"], "summary": "", "omission": {"probability": 0.9}}
    | {"label": "dismissed" if number % 5 else "omitted"}
    for number, row in enumerate(CORRECTIONS)
]


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def mistakes(review_folder):
    counts = json.loads((review_folder / "review.json").read_text())["labelled"]
    return {
        "false_passed": counts["errors"] - counts["errors_caught"],
        "faithful_flagged": counts["false_alarms"],
    }


def confusion(rows, lines):
    pairs = [(row["label"], LABELS[line["label"]]) for row, line in zip(rows, lines, strict=True)]
    return {gold: {one: pairs.count((gold, one)) for one in LABELS.values()} for gold in LABELS.values()}


@pytest.fixture(scope="module")
def believer(encoder, tmp_path_factory):
    """A stock model that supports everything, so that only the checker's code catches an error."""
    folder = shutil.copytree(encoder(nli_head=True), tmp_path_factory.mktemp("believer") / "model")
    stock = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    stock.classifier.bias.data[STOCK_LABELS.index("ENTAILMENT")] = 4
    stock.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def model(settings, tiny_tasks, snomed, believer, tmp_path_factory):
    folder = tmp_path_factory.mktemp("parent")
    changes = {
        "tasks": [tiny_tasks["nli"]],
        "epochs": 0,
        "terminology": snomed,
        "second_reader": str(believer),
    }
    biomtdnn.train("finetune-open", **settings | changes, knowledge={"method": "facts"}, output=folder)
    manifest = json.loads((folder / "model/biomtdnn.json").read_text())
    manifest["checker"]["mismatch_precision"] = 0.9
    (folder / "model/biomtdnn.json").write_text(json.dumps(manifest))
    (folder / "model/ward").mkdir()
    (folder / "model/ward/weights.txt").write_text("A part that adapt knows nothing of.")
    read_manifest(folder / "model").write(folder / "model")
    return folder / "model"


def adapt(model, table, *words):
    assert main(["adapt", str(model), str(table), "--output", str(table.with_name("out")), *words]) == 0
    return json.loads((table.parent / "out/report.json").read_text())


def test_before_and_after_are_what_review_finds_and_the_rest_of_the_model_is_kept(
    model, tmp_path, monkeypatch, capsys
):
    # With one correction for every part, each part's model is the saved one.
    correction, fitted = Correction(shift=-3, scale=0.5), []
    choice = Choice(correction, "shift", 2, Trial(0, 9, True), Trial(0, 0, False))
    monkeypatch.setattr(correcting, "choose_correction", lambda rows, seed: fitted.append(rows) or choice)
    table = write_rows(tmp_path / "corrections.jsonl", CORRECTIONS)
    report = adapt(model, table, "epochs=3")
    own, out = report["own"], tmp_path / "out"
    for when, used in (("before", model), ("after", out / "model")):
        lines = review(used, table, tmp_path / when)
        assert own[when]["confusion"] == confusion(CORRECTIONS, lines)
        assert own["flags"][when] == mistakes(tmp_path / when)
        gaps = Counter()  # between confidence and being right, by tenths
        for row, line in zip(CORRECTIONS, lines, strict=True):
            confidence = line["probabilities"][line["label"]]
            gaps[int(10 * confidence)] += confidence - (LABELS[line["label"]] == row["label"])
        assert own[when]["calibration_error"] == pytest.approx(sum(map(abs, gaps.values())) / 30, abs=1e-4)
    assert own["after"]["calibration_error"] != pytest.approx(own["before"]["calibration_error"], abs=1e-3)
    assert flags(fitted[0], [correction] * 30).tolist() == [line["flagged"] for line in lines]
    assert [len({row.group for row in rows}) for rows in fitted] == [6, 4, 4, 4]

    printed = capsys.readouterr().out
    assert "balanced accuracy went from" in printed and "Fitted a shift of the threshold" in printed
    assert "epochs had no effect" in report["warnings"][0]
    assert "False statements that pass, of 12" in (out / "report.html").read_text()
    before, after = read_manifest(model), read_manifest(out / "model")
    assert after.checksums == before.checksums and "ward/weights.txt" in after.checksums
    assert checker_settings(after) == checker_settings(before).model_copy(
        update={"corrections": (correction,)}
    )
    assert not any(b"Walked" in path.read_bytes() for path in out.glob("model/**/*.*"))


def test_plain_pairs_leave_out_omissions_and_the_new_weights_drop_old_corrections(model, tmp_path, capsys):
    corrected, manifest = shutil.copytree(model, tmp_path / "model"), read_manifest(model)
    manifest.model_copy(update={"checker": {"corrections": [{"shift": 1}]}}).write(corrected)
    pairs = [row | {"premise": row["note"]} for row in CORRECTIONS]
    table = write_rows(tmp_path / "rows.jsonl", [*pairs, *OMISSIONS[:2]])
    report = adapt(corrected, table, "epochs=0", "--premise-column=premise")
    assert report["rows"] == 30 and "Left out 2 lines" in capsys.readouterr().err
    saved = read_manifest(tmp_path / "out/model")
    assert not checker_settings(saved).corrections and "earlier corrections" in report["warnings"][-1]
    assert "ward/weights.txt" in saved.checksums


def test_omissions_alone_shift_their_caution_and_review_takes_none_for_a_claim(model, tmp_path, capsys):
    table = write_rows(tmp_path / "rows.jsonl", [*CORRECTIONS[:3], *OMISSIONS])
    assert len(review(model, table, tmp_path / "checked")) == 3 and "Left out 30" in capsys.readouterr().err
    report = adapt(model, table)
    assert report["own"] is None and "Nothing was learnt from the statements" in report["warnings"][0]
    assert "You confirmed 6 of 30 omissions, where the checker expected 27" in capsys.readouterr().out
    shift = checker_settings(read_manifest(tmp_path / "out/model")).caution_for_omissions
    assert logit(0.2) - logit(0.9) < shift == report["fitted"]["omissions"]["shift"] < -1
    assert read_rows(write_rows(table, OMISSIONS)).omissions[5] == (0.9, True, "1")


def read_rows(table):
    return read_labelled_rows(SourceFile(table), HEAD, verdict_labels(HEAD), True)


def test_a_faithful_row_teaches_only_with_evidence_that_holds_it(tmp_path):
    notes = [
        {"id": "b", "date": "2024-03-05", "text": f"{FILLER} Keeps bees in boxes behind the barn."},
        {"id": "a", "date": "2024-03-04", "text": "She has gout."},
    ]
    pointed = [{"start": len(FILLER) + 1, "end": len(FILLER) + 12, "note": "b"}]
    lines = [
        {"notes": notes, "statement": statement, "previous": "", "label": label, "evidence": evidence}
        for statement, label, evidence in [
            ("She has gout.", "entailment", []),
            ("She is an apiarist.", "entailment", []),
            ("She is an apiarist.", "entailment", pointed),
            ("She has asthma.", "neutral", []),
        ]
    ]
    reader, rows = Reader(window=400), read_rows(write_rows(tmp_path / "rows.jsonl", lines))
    judged = CheckedRows(Checker(reader), rows).judged
    assert [bool(row.lesson) for row in judged] == [True, False, True, True]
    assert [row.is_read_again for row in judged] == [False, False, True, False]
    assert ["Keeps bees" in premise for premise in reader.premises] == [False] * 4 + [True]
    assert len({row.group for row in judged}) == 1


def test_plain_pairs_do_not_train_a_checker_whose_earlier_rows_cannot_be_had(monkeypatch):
    monkeypatch.setattr(earlier, "read_split", Mock(side_effect=MissingData("No transcripts.")))
    head = HEAD.model_copy(update={"name": "checker-claims"})
    with pytest.raises(biomtdnn.BiomtdnnError, match=r"would forget\. No transcripts\. .*--earlier none"):
        earlier.read_earlier_task(head, None, Options(), [])


def test_a_stock_model_and_reviews_own_table_of_whole_summaries(believer, tmp_path):
    rows = [
        {"note": row["note"], "summary": f"She has a cough. {row['statement']}"}
        | {"label": "faithful" if row["label"] == "entailment" else "unfaithful"}
        for row in CORRECTIONS
    ]
    lines = review(believer, table := write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "before")
    found = adapt(believer, table)["own"]["flags"]
    assert found["before"] == mistakes(tmp_path / "before") == {"false_passed": 6, "faithful_flagged": 0}
    assert found["after"] == found["before"]  # the model's answers tell nothing, so nothing is changed
    assert review(tmp_path / "out/model", table, tmp_path / "after") == lines


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"note": ""}, "line 31: the note is empty"),
        ({"statement": "a " * 1001}, "row 31: Statement 1 has over"),
        ({"evidence": [{"start": 5, "end": 500}]}, "line 31: its 'evidence' must be a list of places"),
        ({"label": "omitted", "omission": {"probability": 2}}, "line 31: a judged omission needs"),
    ],
)
def test_a_row_that_cannot_be_checked_is_named_before_any_training(model, tmp_path, capsys, change, message):
    table = write_rows(tmp_path / "rows.jsonl", [*CORRECTIONS, CORRECTIONS[0] | change])
    assert main(["adapt", str(model), str(table), "--output", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.glob("out/*"))
