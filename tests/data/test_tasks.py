from pathlib import Path

import pytest

import biomtdnn
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.errors import BiomtdnnError


def test_builtin_tasks_are_valid_and_three_way_inference_shares_label_names():
    specs = [load_task(name) for name in builtin_tasks()]
    assert [spec.name for spec in specs] == builtin_tasks()
    assert all(spec.description for spec in specs)
    inference = [spec for spec in specs if spec.type == "pair" and spec.name != "fact-coverage"]
    assert {spec.labels for spec in inference if len(spec.labels) == 3} == {
        ("entailment", "neutral", "contradiction")
    }
    assert [load_task("mnli").labelled(split) for split in ("dev-mismatched", "test", "other")] == [
        True,
        False,
        False,
    ]


def test_an_unknown_task_suggests_the_nearest():
    with pytest.raises(BiomtdnnError, match="Did you mean 'check-covid'"):
        load_task("check_covid")


def test_a_users_task_needs_only_a_type_labels_and_files(own_task):
    spec = own_task()
    assert (spec.name, spec.metrics, spec.dropout) == ("mine", ("accuracy",), 0.1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metric": ["f1"]}, "Did you mean 'metrics'"),
        ({"splits": {"train": {"file": "a.csv"}}}, "Did you mean 'files'"),
        ({"metrics": ["pearson"]}, "no metric 'pearson'"),
        ({"labels": ["a", "b", "c"], "metrics": "f1"}, "Use macro_f1"),
        ({"labels": [False, True]}, "in quotes"),
        ({"labels": ["a", "A"]}, "twice"),
        ({"type": "similarity"}, "takes no labels"),
        ({"aliases": {1: "presnt"}}, "Did you mean 'present'"),
        ({"url": "https://example.org"}, "no SHA-256 for train.csv"),
        ({"splits": {"train": {"files": "a.csv", "part": [0, 80]}}}, "between 0 and 1"),
        ({"splits": {"train": {}}}, "names no files"),
    ],
)
def test_a_mistake_names_the_file_and_the_fix(own_task, settings, message):
    with pytest.raises(BiomtdnnError, match=f"mine.yaml.*{message}"):
        own_task(**settings)


def test_a_path_never_names_a_built_in_task(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(BiomtdnnError, match="There is no file rqe"):
        load_task(Path("./rqe"))
    Path("rqe").mkdir()
    Path("rqe/train.csv").write_text("text,label\n" + "fever,own\ncough,other\n" * 2)
    assert load_task(Path("./rqe")).labels == load_task("./rqe").labels == ("other", "own")
    assert "entailment" in load_task("rqe").labels
    assert biomtdnn.load(run(tasks=[Path("./rqe")], epochs=0) / "model").tasks == {"rqe": ("other", "own")}
