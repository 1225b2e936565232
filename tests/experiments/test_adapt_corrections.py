"""`biomtdnn adapt` on the review page's corrections, against `biomtdnn review` on the same file."""

import json
import shutil
from collections import Counter

import pytest
import transformers

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.experiments.adaptation.trainer import HeadTrainer
from biomtdnn.inference.engines import TorchEngine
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
    return folder / "model"


def adapt(model, table, *words):
    assert main(["adapt", str(model), str(table), "--output", str(table.with_name("out")), *words]) == 0
    return json.loads((table.parent / "out/report.json").read_text())


def test_it_trains_on_what_review_reads_and_reports_what_review_finds(model, tmp_path, monkeypatch, capsys):
    table, read, learnt = write_rows(tmp_path / "corrections.jsonl", CORRECTIONS), set(), {}
    score, train = TorchEngine.score, HeadTrainer.train

    def watch_scoring(self, task, examples, *rest):
        read.update((one.first, one.second) for one in examples)
        return score(self, task, examples, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(TorchEngine, "score", watch_scoring)
        lines = review(model, table, tmp_path / "before")
    monkeypatch.setattr(
        HeadTrainer, "train", lambda self, rows, name: train(self, learnt.setdefault(name, rows), name)
    )
    own = adapt(model, table, "epochs=1", "learning_rate=3e-3")["own"]

    assert own["before"]["confusion"] == confusion(CORRECTIONS, lines)
    assert own["flags"]["before"] == mistakes(tmp_path / "before")
    assert "False statements that pass: 6 of 12 before" in capsys.readouterr().out
    assert "False statements that pass, of 12" in (tmp_path / "out/report.html").read_text()

    assert all(one.excerpt and (one.first, one.second) in read for one in learnt["final"])
    expected = []
    for row, line in zip(CORRECTIONS, lines, strict=True):
        weakest = min(line["claims"], key=lambda claim: claim["probabilities"]["supported"])
        claims = line["claims"] if row["label"] == "entailment" else [weakest]
        expected += [(claim["text"], row["label"]) for claim in claims]
    assert [(one.second, one.label) for one in learnt["final"]] == expected
    assert [len(line["claims"]) for line in lines[2:4]] == [2, 2]
    assert ("She has a fever. It was treated with aspirin.", "entailment") in expected
    notes = [Counter(one.id.split("-")[0] for one in learnt[f"part-{number}"]) for number in (1, 2, 3)]
    assert [list(part.values()) for part in notes] == [[len(expected) // 6] * 4] * 3

    saved = json.loads((tmp_path / "out/model/biomtdnn.json").read_text())
    assert saved["checker"]["mismatch_precision"] == 0.9


def test_after_is_what_review_finds_with_the_calibrated_model(model, tmp_path):
    # Without training, every part's model is the saved one. The rows are those of an earlier release.
    rows = [{name: cell for name, cell in row.items() if name != "previous"} for row in CORRECTIONS]
    own = adapt(model, table := write_rows(tmp_path / "corrections.jsonl", rows), "epochs=0")["own"]
    lines = review(tmp_path / "out/model", table, tmp_path / "after")
    assert own["flags"]["after"] == mistakes(tmp_path / "after")
    assert own["after"]["confusion"] == confusion(rows, lines)
    gaps = Counter()  # between confidence and being right, by tenths; both readers and the temperature count
    for row, line in zip(rows, lines, strict=True):
        confidence = line["probabilities"][line["label"]]
        gaps[int(10 * confidence)] += confidence - (LABELS[line["label"]] == row["label"])
    assert own["after"]["calibration_error"] == pytest.approx(sum(map(abs, gaps.values())) / 30, abs=1e-4)
    assert own["after"]["calibration_error"] != pytest.approx(own["before"]["calibration_error"], abs=1e-3)


def test_a_stock_model_and_reviews_own_table_of_whole_summaries(believer, tmp_path):
    rows = [
        {"note": row["note"], "summary": f"She has a cough. {row['statement']}"}
        | {"label": "faithful" if row["label"] == "entailment" else "unfaithful"}
        for row in CORRECTIONS
    ]
    review(believer, table := write_rows(tmp_path / "rows.jsonl", rows), tmp_path / "before")
    flags = adapt(believer, table, "epochs=0")["own"]["flags"]
    assert flags["before"] == mistakes(tmp_path / "before") == {"false_passed": 6, "faithful_flagged": 0}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"note": ""}, "line 31: the note is empty"),
        ({"statement": "a " * 1001}, "row 31: Statement 1 has over"),
    ],
)
def test_a_row_that_cannot_be_checked_is_named_before_any_training(model, tmp_path, capsys, change, message):
    table = write_rows(tmp_path / "rows.jsonl", [*CORRECTIONS, CORRECTIONS[0] | change])
    assert main(["adapt", str(model), str(table), "--output", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err and not list(tmp_path.glob("out/*"))
