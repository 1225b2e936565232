"""What `predict` writes."""

import csv
import io
import json
import zipfile

import pandas as pd
import pytest

import biomtdnn
from biomtdnn import predictor
from biomtdnn.cli.main import main
from biomtdnn.cli.prediction_files import predict_file
from biomtdnn.data.examples import Example
from biomtdnn.data.tasks import load_task
from biomtdnn.features import chunks
from biomtdnn.inference.writers import choose_writer
from biomtdnn.models.specs import HeadSpec
from tests.data.invented import write_mediqa_zip
from tests.data.variants import delimited, workbook
from tests.tiny import PAIRS, TEXT_PAIRS


@pytest.fixture(scope="module")
def model(settings, tiny_tasks, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    two_way = [(a, b, "entailment" if label == "entailment" else "not_entailment") for a, b, label in PAIRS]
    (folder / "two-way.csv").write_text(delimited([("premise", "hypothesis", "label"), *two_way]))
    tasks = [*tiny_tasks.values(), str(folder / "two-way.csv")]
    biomtdnn.train("finetune-open", **settings | {"tasks": tasks, "epochs": 1}, output=folder / "run")
    return str(folder / "run/model")


@pytest.fixture
def predict(model, capsys):
    def predict(*arguments, status=0):
        assert main(["predict", model, *map(str, arguments)]) == status
        out, err = capsys.readouterr()
        assert not (status and out)
        return err if status else out

    return predict


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "pairs.csv").write_text(delimited([("premise", "hypothesis"), *TEXT_PAIRS[:5]]))
    return tmp_path / "pairs.csv"


def test_csv_follows_the_suffix_and_says_what_json_lines_say(predict, pairs, tmp_path):
    pairs.write_text(pairs.read_text() + "fever " * 200 + ",cough\n")
    lines = [json.loads(line) for line in predict(pairs, "--task=nli").splitlines()]
    predict(pairs, "--task=nli", "--output", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv", dtype={"id": str})
    assert table.to_dict("records") == [
        {"id": line["id"], "label": line["label"], "truncated": int(line["id"] == "6")}
        | {f"probability_{label}": pytest.approx(value) for label, value in line["probabilities"].items()}
        for line in lines
    ]
    assert pd.read_csv(io.StringIO(predict(pairs, "--task=likeness", "--format=csv"))).score.dtype == float
    unsure = predict(pairs, "--task=nli", "--format=csv", "--abstain-below=1")
    assert {row["label"] for row in csv.DictReader(io.StringIO(unsure))} == {""}


def test_no_id_becomes_a_formula(predict, pairs):
    formulas, harmless = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\uff1d1"], ["-7", "a;=1+1", 'a"\n=1', "é"]
    table = [("id", "premise", "hypothesis"), *((id, "a", "b") for id in formulas + harmless)]
    pairs.write_text(delimited(table), encoding="utf-8")
    for format in ("mediqa", "csv"):
        out = predict(pairs, "--task=nli", "--format", format)
        assert [row[0] for row in csv.reader(io.StringIO(out))][1:] == [f"'{f}" for f in formulas] + harmless
    assert not any(
        cell.startswith("=") for row in csv.reader(io.StringIO(out), delimiter=";") for cell in row
    )


def organisers_accuracy(submission, truth):
    """MEDIQA's rule: the share of the truth's lines, header included, that the submission has too."""
    lines = truth.decode("utf-8-sig").split()
    return len(set(lines) & set(submission.split())) / len(lines)


def test_a_mediqa_submission_scores_as_evaluate_does_and_needs_no_labels(predict, model, tmp_path):
    archive = write_mediqa_zip(tmp_path)
    zipfile.ZipFile(archive).extractall(tmp_path / "unpacked")
    [labels] = (tmp_path / "unpacked").rglob("*.csv")
    truth = labels.read_bytes()
    labels.unlink()
    submission = predict("mediqa-nli", "--location", tmp_path / "unpacked", "--format=mediqa")
    right = 6 * biomtdnn.load(model).evaluate("mediqa-nli", location=archive)["metrics"]["accuracy"]
    assert right > 0 and organisers_accuracy(submission, truth) == pytest.approx((right + 1) / 7)


@pytest.mark.real_data
def test_an_rqe_submission_against_the_organisers_file(predict, model, real_data):
    folder = real_data / "mediqa_rqe"
    submission = predict("rqe", "--location", folder, "--format=mediqa")
    truth = (folder / "RQE_testSet_ground_truth_round_2.txt").read_bytes()
    right = 230 * biomtdnn.load(model).evaluate("rqe", "test", location=folder)["metrics"]["accuracy"]
    assert right > 0 and organisers_accuracy(submission, truth) == pytest.approx((right + 1) / 231)


def test_a_glue_submission_for_an_unlabelled_split_spells_labels_as_the_task_does(predict, model, tmp_path):
    rows = "".join(f"{number}\t{a}\t{b}\n" for number, (a, b) in enumerate(TEXT_PAIRS))
    (tmp_path / "test.tsv").write_text("index\tsentence1\tsentence2\n" + rows)
    labels = [answer.label for answer in biomtdnn.load(model).predict(TEXT_PAIRS, "two-way")]
    for task, spelt in (("rte", labels), ("wnli", [int(label == "entailment") for label in labels])):
        predict(task, "--location", tmp_path, "--format=glue", "--output", tmp_path / "out.tsv")
        expected = "index\tprediction\n" + "".join(f"{n}\t{label}\n" for n, label in enumerate(spelt))
        assert (tmp_path / "out.tsv").read_bytes() == expected.encode()


def glue(name, *predictions):
    task = load_task(name)
    write = choose_writer("glue", HeadSpec(name=name, type=task.type, labels=task.labels), None)
    write([(Example("x", "a"), prediction) for prediction in predictions], out := io.StringIO())
    return out.getvalue().split()[3::2]


def test_glue_takes_numbers_or_names_by_task_no_abstention_and_scores_within_the_scale():
    spellings = dict.fromkeys(("cola", "sst2", "mrpc", "qqp", "wnli"), "1")
    names = {"qnli-binary": "entailment", "mnli": "neutral", "snli-sample": "neutral"}
    for name, spelt in (spellings | names).items():
        chances = {label: float(number == 1) for number, label in enumerate(load_task(name).labels)}
        assert glue(name, predictor.Prediction(None, chances)) == [spelt]
    scores = [predictor.Prediction(None, {}, score) for score in (-0.2, 2.5, 5.3)]
    assert glue("stsb", *scores) == ["0.000", "2.500", "5.000"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--task=nli --format=mediqa", "no column called 'id' or 'pairID'"),
        ("--task=likeness --format=mediqa", "needs a pair head"),
        ("--task=relevance --format=glue", "train on qnli-binary"),
        ("--format=glue --abstain-below=0.5", "a label for every row"),
        ("--output=out.xlsx", "Name it .jsonl or .csv"),
        ("--output=out.tsv", "--format glue"),
        ("--split=test", "are for a task"),
    ],
)
def test_what_cannot_be_written_is_refused(predict, pairs, monkeypatch, arguments, message):
    monkeypatch.chdir(pairs.parent)
    assert message in predict(pairs, *arguments.split(), status=1)


def test_answers_are_written_before_the_file_is_read_to_its_end(model, pairs, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 2)
    pairs.write_text(pairs.read_text() + "broken\n")
    with pytest.raises(biomtdnn.BiomtdnnError, match="line 7"):
        predict_file(biomtdnn.load(model)._engine, pairs, out := io.StringIO(), "nli", "csv")
    assert len(out.getvalue().splitlines()) == 5


def test_a_late_fault_wastes_no_answers_for_an_output_file_and_an_encoding_mends_it(
    predict, pairs, monkeypatch
):
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 2)
    pairs.write_bytes(pairs.read_bytes() + "Ménière,Vertigo\n".encode("cp1252"))
    with monkeypatch.context() as patch:
        patch.delattr("biomtdnn.cli.prediction_files.stream_predictions")
        assert "--encoding" in predict(pairs, "--task=nli", "--output", pairs.with_name("out.csv"), status=1)
    assert "Ménière" in predict(
        pairs, "--task=nli", "--encoding=cp1252", "--keep-columns=all", "--format=csv"
    )


def test_cut_pairs_are_counted_and_keep_their_hypothesis(model, tmp_path, capsys):
    premise, hypothesis = "fever " * 200, "cough " * 60
    texts = [(premise, hypothesis + "fever"), (premise + "cough", hypothesis + "fever")]
    texts += [(premise, hypothesis + "cough"), ("fever", "cough")]
    table = [("premise", "hypothesis", "label"), *((*pair, "neutral") for pair in texts)]
    (tmp_path / "long.xlsx").write_bytes(workbook(Sheet1=table))
    assert main(["predict", model, str(tmp_path / "long.xlsx"), "--task=nli"]) == 0
    out, err = capsys.readouterr()
    first, other_premise_end, other_hypothesis_end, _ = (
        json.loads(line)["probabilities"] for line in out.splitlines()
    )
    assert first == pytest.approx(other_premise_end, abs=1e-6)
    assert first != pytest.approx(other_hypothesis_end, abs=1e-6)
    assert "Cut 3 inputs to 96 word pieces" in err
    assert main(["evaluate", model, str(tmp_path / "long.xlsx")]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["head"], result["split"], result["truncated"]) == ("nli", "test", 3)


@pytest.fixture
def own_task(pairs):
    task = {"type": "pair", "labels": ["entailment", "neutral", "contradiction"]}
    (pairs.parent / "train.csv").write_text(pairs.read_text())
    splits = {"train": "train.csv", "test": pairs.name}
    (pairs.parent / "own.yaml").write_text(json.dumps(task | {"splits": splits}))
    return pairs.parent / "own.yaml"


def test_row_numbers_never_stand_for_a_submissions_ids(predict, own_task):
    assert "needs each row's id" in predict(own_task, "--format=mediqa", status=1)


def test_no_file_of_a_task_is_overwritten(predict, own_task, pairs):
    before = pairs.read_text()
    for file in (pairs, pairs.with_name("train.csv")):
        for place in ((), ("--location", pairs.parent)):
            assert "not the input" in predict(own_task, *place, "--output", file, status=1)
        assert file.read_text() == before
    for _ in range(2):
        predict(own_task, "--output", pairs.with_name("answers.csv"))


@pytest.mark.parametrize(
    ("keep", "columns"), [("all", ["premise", "hypothesis", "input_label", "Ward"]), ("ward", ["ward"])]
)
def test_a_files_other_columns_are_carried_as_text(run, tmp_path, keep, columns):
    model, source = run(epochs=0) / "model", tmp_path / "in.csv"
    source.write_text("id;premise;hypothesis;label;Ward\n7;a;b;neutral;=1+1\n8;c;d;;007\n")
    for name in ("out.csv", "out.jsonl"):
        assert (
            main(
                ["predict", str(model), str(source), "--keep-columns", keep, "--output", str(tmp_path / name)]
            )
            == 0
        )
    table = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    assert list(table[0])[6:] == list(lines[0])[3:] == columns
    assert [row[columns[-1]] for row in table] == ["'=1+1", "007"]
    assert [line[columns[-1]] for line in lines] == ["=1+1", "007"]
