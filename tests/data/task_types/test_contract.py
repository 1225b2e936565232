"""What every task type must do. `Count` is made here, to show all that a new type needs."""

import csv
import json
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn.cli.main import main
from biomtdnn.data.loading import load_split
from biomtdnn.data.task_types import TASK_TYPES, TaskType
from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.data.tasks import load_task
from biomtdnn.models.heads import HEADS, Head
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.run import Run
from biomtdnn.training.setup.task_data import read_tasks
from tests.sources import comparisons_with
from tests.tiny import PAIRS


class CountReader(LabelReader):
    def parse_label(self, row):
        return float(row.text("label"))

    def summarise_labels(self, examples):
        return {}

    def targets(self, examples):
        return np.array([example.label for example in examples])


class CountScorer(Scorer):
    formulas: ClassVar = {"within_one": lambda gold, answers: np.mean(abs(gold - answers) <= 1)}

    def mean_loss(self, examples, scores):
        return float(abs(scores[:, 0] - self.reader.targets(examples)).mean())


class Count(TaskType):
    reader_class, scorer_class = CountReader, CountScorer
    reads_pairs = names_labels = False


class CountHead(Head):
    def loss(self, scores, batch):
        return (scores[:, 0] - batch.targets).abs().sum()


@pytest.fixture(scope="module")
def tasks(tiny_tasks, more_tasks, tmp_path_factory):
    """A tiny task of each type, `word_count` included."""
    folder = tmp_path_factory.mktemp("word_count")
    rows = [{"text": hypothesis, "label": hypothesis.count(" ")} for _, hypothesis, _ in PAIRS]
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    splits = dict.fromkeys(("train", "dev", "test"), "rows.jsonl")
    (folder / "words.yaml").write_text(json.dumps({"type": "word_count", "splits": splits}))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(TASK_TYPES, "word_count", Count)
        patch.setitem(HEADS, "word_count", {"linear": CountHead})
        paths = [*tiny_tasks.values(), *more_tasks.values(), str(folder / "words.yaml")]
        yield {load_task(path).type: path for path in paths}


@pytest.fixture(scope="module")
def trained(tasks, settings, tmp_path_factory):
    """Two seeds of one multi-task run over every type."""
    folder = tmp_path_factory.mktemp("every-type")
    for seed in (1, 2):
        changes = {"tasks": list(tasks.values()), "seed": seed, "output": folder / str(seed)}
        biomtdnn.train("finetune-open", **settings | changes)
    return folder


each_type = pytest.mark.parametrize("name", [*TASK_TYPES, "word_count"])


def inputs_of(spec):
    examples = load_split(spec, "test").examples
    return [(one.first, one.second) if spec.task_type.reads_pairs else one.first for one in examples]


def shown(predictions):
    rows = (
        [*one.probabilities.values(), one.score or 0, *(s.probability for s in one.spans)]
        for one in predictions
    )
    return np.concatenate(list(rows))


def test_every_type_has_a_linear_head_and_every_head_a_type():
    assert HEADS.keys() == TASK_TYPES.keys() and all("linear" in designs for designs in HEADS.values())


@each_type
def test_the_heads_loss_is_the_one_that_the_type_reports(tasks, settings, name):
    config = TrainConfig.parse(settings | {"tasks": [tasks[name]], "output": "", "dropout": 0}, "")
    run = Run(config, read_tasks(config))
    system, features = run.prepare()
    updater = Updater(system.model, run.tasks, features, config, run.processes)
    [task] = updater.tasks
    torch.nn.init.normal_(system.model.head(task.spec.name).output.weight)
    reported = task.spec.task_type.scorer.mean_loss(
        task.splits["train"].examples, updater.scores(task.spec.name, "train").scores
    )
    assert updater.update(0, task, np.arange(len(task.units)))[0].item() == pytest.approx(reported, rel=1e-4)


@each_type
def test_check_reads_it(tasks, name, capsys):
    assert main(["check", tasks[name]]) == 0
    assert f"a {name} task" in capsys.readouterr().out


@each_type
def test_the_saved_model_evaluates_to_the_runs_own_scores(tasks, trained, name):
    spec = load_task(tasks[name])
    recorded = json.loads((trained / "1/results.json").read_text())["tasks"][spec.name]["splits"]["test"]
    measured = biomtdnn.load(trained / "1/model").evaluate(tasks[name], "test")
    assert measured["metrics"] == pytest.approx(recorded["metrics"], abs=1e-4)
    assert next(iter(measured["metrics"])) == next(iter(TASK_TYPES[name].scorer_class.formulas))


@each_type
def test_predict_writes_what_python_gets(tasks, trained, name, tmp_path):
    spec = load_task(tasks[name])
    expected = biomtdnn.load(trained / "1/model").predict(inputs_of(spec), spec.name)
    for output in ("out.jsonl", "out.csv"):
        command = [
            "predict",
            trained / "1/model",
            tasks[name],
            "--task",
            spec.name,
            "--output",
            tmp_path / output,
        ]
        assert main(list(map(str, command))) == 0
    lines = [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    for prediction, line, row in zip(expected, lines, rows, strict=True):
        assert (line.get("label"), line.get("score")) == (prediction.label, prediction.score)
        assert tuple(biomtdnn.Span(**span) for span in line.get("spans", ())) == prediction.spans
        assert "|".join(line.get("labels", ())) == "|".join(prediction.labels) == row.get("labels", "")
        assert (row.get("label"), row.get("score")) == (
            prediction.label,
            prediction.score and str(prediction.score),
        )


@each_type
def test_an_ensemble_gives_its_members_mean(tasks, trained, name, tmp_path):
    spec, members = load_task(tasks[name]), [str(trained / seed / "model") for seed in "12"]
    assert main(["ensemble", *members, "--task", tasks[name], "--output", str(tmp_path)]) == 0
    if spec.task_type.scores_tokens:  # its spans need not be any member's
        assert biomtdnn.load(tmp_path / "model").evaluate(tasks[name], "test")["metrics"]
        return
    *own, joined = (
        shown(biomtdnn.load(folder).predict(inputs_of(spec), spec.name))
        for folder in [*members, tmp_path / "model"]
    )
    np.testing.assert_allclose(joined, np.mean(own, axis=0), atol=1e-5)


def test_the_leaderboard_has_a_row_for_each(tasks, trained):
    assert main(["leaderboard", str(trained)]) == 0
    rows = json.loads((trained / "leaderboard.json").read_text())["measured"]
    assert {(row["task"], len(row["seeds"])) for row in rows} == {
        (Path(path).stem, 2) for path in tasks.values()
    }


def test_both_exports_hold_each(tasks, trained, tmp_path):
    source = trained / "1/model"
    assert main(["export", str(source), str(tmp_path / "onnx"), "--format=onnx"]) == 0
    for spec in map(load_task, tasks.values()):
        ours, exported = (
            biomtdnn.load(one).predict(inputs_of(spec), spec.name) for one in (source, tmp_path / "onnx")
        )
        np.testing.assert_allclose(shown(exported), shown(ours), atol=1e-4)
        assert (
            main(["export", str(source), str(tmp_path / spec.name), "--format=hf", "--task", spec.name]) == 0
        )
        if spec.type in ("regression", "multilabel", "tagging", "span"):  # these load again as stock models
            again = biomtdnn.load(tmp_path / spec.name).predict(inputs_of(spec))
            np.testing.assert_allclose(shown(again), shown(ours), atol=1e-4)
            assert [one.labels for one in again] == [one.labels for one in ours]


def test_no_other_code_compares_anything_with_a_types_name():
    assert not comparisons_with(TASK_TYPES)
