import json
import random
import subprocess
import sys

import pandas as pd
import pytest

from biomtdnn.cli.main import main
from biomtdnn.data.loading import MissingData
from biomtdnn.data.tasks import load_task
from biomtdnn.reports.check import as_text, check_task

LABELS = ["entailment", "neutral", "contradiction"]


@pytest.fixture
def frames(tmp_path):
    """Few distinct texts, so that every kind of repeat occurs."""
    draw, frames = random.Random(0), {}
    texts = [f"SECRET{number}" + " word" * number for number in range(18)]
    for split, size, pool in (("train", 120, texts[:12]), ("dev", 60, texts[6:18])):
        rows = [(f"{split}{n}", *draw.choices(pool, k=2), draw.choice(LABELS)) for n in range(size)]
        frames[split] = pd.DataFrame(rows, columns=["id", "first", "second", "label"])
        saved = frames[split].rename(columns={"first": "premise", "second": "hypothesis"})
        saved.loc[::2, "premise"] = saved.premise[::2].str.upper().str.replace(" ", "  ")
        saved.to_csv(tmp_path / f"{split}.csv", index=False)
    return frames


def test_the_counts_agree_with_pandas(frames, tmp_path):
    report, both = check_task(tmp_path), ["first", "second"]
    for name, frame in frames.items():
        split, words = report["splits"][name], frame["first"].str.split().str.len()
        assert (split["examples"], split["labels"]) == (len(frame), frame.label.value_counts().to_dict())
        ordered = sorted(words)
        assert split["words"]["first"] == {
            "median": ordered[len(frame) // 2 - 1],
            "p95": ordered[len(frame) * 95 // 100 - 1],
            "max": ordered[-1],
            "longest": frame.id[words.idxmax()],
        }
        expected = {
            "duplicate": list(frame.id[frame.duplicated(both)]),
            "conflicting": list(frame.id[frame.groupby(both).label.transform("nunique") > 1]),
            "identical": list(frame.id[frame["first"] == frame.second]),
        }
        assert all(expected.values()) and split["rows"] == expected | {"empty": []}
    train, dev = frames.values()
    shared = {side: list(dev.id[dev[side].isin(train[side])]) for side in both}
    shared["row"] = list(dev.merge(train[both].drop_duplicates()).id)
    assert all(shared.values()) and report["overlap"] == [{"split": "dev", "with": "train", "rows": shared}]


def test_the_command_prints_ids_and_no_text(frames, tmp_path, capsys):
    assert main(["check", str(tmp_path)]) == 0
    out, err = capsys.readouterr()
    assert main(["check", str(tmp_path), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    ids = report["splits"]["train"]["rows"]["identical"]
    assert f"identical sides: {len(ids)} ({len(ids) / 120:.1%}); ids {ids[0]}, {ids[1]}" in out
    assert "secret" not in (out + err + json.dumps(report)).lower()


def test_an_id_sends_no_control_code_to_the_terminal(tmp_path):
    (tmp_path / "pairs.csv").write_text("id,premise,hypothesis,label\n\x1b[2J,a,a,entailment\n")
    text = as_text(check_task(tmp_path / "pairs.csv"))
    assert "all: 1 rows" in text and "\\x1b[2J" in text and "\x1b" not in text


def test_every_type_of_task_is_described(tiny_tasks):
    texts = {name: as_text(check_task(path)) for name, path in tiny_tasks.items()}
    assert "Scores: " in texts["likeness"] and "second text" not in texts["topic"]
    assert "only wrong" not in texts["relevance"]


def test_a_question_that_cannot_be_ranked_is_named(tmp_path):
    (tmp_path / "a.csv").write_text("premise,hypothesis,label\nq,a,on\nq,b,off\nr,c,on\n")
    (tmp_path / "a.yaml").write_text("{type: ranking, labels: ['off', 'on'], splits: {train: a.csv}}")
    assert check_task(tmp_path / "a.yaml")["splits"]["train"]["rows"]["unrankable"] == ["3"]


def test_a_missing_split_is_reported_beside_the_others(tmp_path):
    with pytest.raises(MissingData, match=r"train\.tsv"):
        check_task("rte", location=tmp_path)
    (tmp_path / "test.tsv").write_text("index\tsentence1\tsentence2\n0\ta\tb\n")
    text = as_text(check_task("rte", location=tmp_path))
    assert "No labels" in text and "train: not checked" in text and "does not hold dev.tsv" in text


def test_link_coverage_is_trainings_own_and_needs_no_torch(run, tiny_tasks, snomed):
    recorded = json.loads((run(terminology=snomed, epochs=0) / "results.json").read_text())
    program = (
        "import sys; from biomtdnn.cli.main import main\n"
        "assert main(sys.argv[1:]) == 0 and not {'torch', 'transformers', 'datasets'} & set(sys.modules)"
    )
    arguments = ["check", tiny_tasks["nli"], "--terminology", snomed, "--json"]
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    for name in ("dev", "test"):
        coverage = report["splits"][name]["coverage"]
        assert all(coverage.values())
        assert coverage.items() <= recorded["tasks"]["nli"]["splits"][name]["coverage"].items()
    assert "with a path between the sides" in as_text(report)


@pytest.mark.real_data
def test_it_exposes_healthvers_shared_evidence_and_rqes_identical_pairs(real_data):
    # As locations, so that nothing is downloaded.
    healthver, rqe = (
        check_task(name, location=real_data / load_task(name).data_subfolder) for name in ("healthver", "rqe")
    )
    assert "In test and also in dev:\n  The first text (premise): 1,673 (91.8%)" in as_text(healthver)
    assert "Pairs with identical sides: 1,460 (17.0%)" in as_text(rqe)
    assert len(rqe["splits"]["train"]["rows"]["empty"]) == 1


def test_entities_are_counted_without_a_share_of_the_rows(tmp_path, capsys):
    (tmp_path / "a.conll").write_text("gout B-Disease\n\nrest O\n\npain B-Disease\n")
    assert main(["check", str(tmp_path / "a.conll")]) == 0
    assert "Labels: disease 2\n" in capsys.readouterr().out
