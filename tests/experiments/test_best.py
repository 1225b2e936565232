"""The best recipe and its kin, from end to end on an invented MedNLI."""

import json

import pytest

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.experiments.plans import Plan
from biomtdnn.training.config_files import merge, read_config
from biomtdnn.training.run import Run
from tests.cli.make import make
from tests.data.invented import write_mednli_zip
from tests.tiny import TEXT_PAIRS


def results_under(folder):
    return {
        path.parent.relative_to(folder).as_posix(): json.loads(path.read_text())
        for path in folder.rglob("results.json")
    }


def test_make_finetune_mednli_prints_ensembles_and_controls_beside_the_records(
    encoder, tiny_tasks, snomed, tmp_path
):
    settings = f"SET=output={tmp_path} encoder={encoder('deberta-v3', nli_head=True)} epochs=1"
    settings += f" pretrain.tasks={tiny_tasks['topic']} sweep.learning_rate=null sweep.first_stage=true"
    mednli = write_mednli_zip(tmp_path)
    done = make("finetune-mednli", "RECIPE=best", f"MEDNLI={mednli}", f"SNOMED={snomed}", "SEEDS=2", settings)
    assert done.returncode == 0, done.stderr
    measured, published = done.stdout.split("## Published, not measured here")
    assert "Ensemble (2 x Transfer + relations)" in measured and "Ensemble (2 x Transfer)" in measured
    assert "90.0" in published and "GatorTron" not in measured


def test_only_the_point_that_dev_chose_meets_test_and_only_after_all_training(
    encoder, tiny_tasks, snomed, tmp_path, monkeypatch
):
    events = []
    for name, original in (("_train", Run._train), ("_add_test_scores", Run._add_test_scores)):

        def watched(self, *rest, name=name, original=original):
            events.append((name, any("test" in task.splits for task in self.tasks)))
            return original(self, *rest)

        monkeypatch.setattr(Run, name, watched)
    # Knowledge does best without the first stage, and the runs without knowledge do better still with it.
    scores = {(True, 1): 0.7, (True, 2): 0.6, (False, 1): 0.5, (False, 2): 0.9}
    monkeypatch.setattr(
        "biomtdnn.experiments.grids.dev_score",
        lambda run: scores[bool(run["terminology"]), len(run["stages"])],
    )
    settings = {"encoder": encoder(), "tasks": tiny_tasks["nli"], "terminology": snomed, "output": tmp_path}
    settings |= {"sweep": {"learning_rate": None}, "seeds": 2, "epochs": 1}
    settings |= {"pretrain": {"tasks": [tiny_tasks["topic"], tiny_tasks["likeness"]]}}
    ensemble = biomtdnn.train("best", **settings)

    assert events == [("_train", False)] * 7 + [("_add_test_scores", True)] * 4
    runs = results_under(tmp_path)
    tested = {name for name, run in runs.items() if "test" in run["tasks"].get("nli", {}).get("splits", ())}
    assert tested == {
        f"{variant}/{run}"
        for variant in ("first_stage=false/knowledge", "first_stage=true/no-knowledge")
        for run in ("seed-1", "seed-2", "ensemble-of-2")
    }
    assert ensemble == runs["first_stage=true/no-knowledge/ensemble-of-2"]
    assert biomtdnn.load(tmp_path / "first_stage=false/knowledge/ensemble-of-2/model").predict(TEXT_PAIRS)
    assert biomtdnn.train("best", **settings) == ensemble and len(events) == 11


def test_a_key_that_is_set_is_not_swept_and_test_can_wait(encoder, tiny_tasks, tmp_path, caplog):
    settings = {"encoder": encoder(), "tasks": tiny_tasks["nli"], "terminology": None, "output": tmp_path}
    settings |= {"learning_rate": 1e-3, "seeds": 2, "epochs": 1, "pretrain": None}
    for evaluate_test in (False, True):
        biomtdnn.train("best", **settings, evaluate_test=evaluate_test)
        runs = results_under(tmp_path)
        assert set(runs) == {f"no-knowledge/{name}" for name in ("seed-1", "seed-2", "ensemble-of-2")}
        assert {"test" in run["tasks"]["nli"]["splits"] for run in runs.values()} == {evaluate_test}
    assert "learning_rate is set to 0.001, so it is not swept" in caplog.text


@pytest.mark.parametrize(("recipe", "family"), [("gatortron", "megatron-bert"), ("modernbert", "modernbert")])
def test_the_clinical_encoders_recipes_run_on_their_families(
    recipe, family, encoder, tiny_tasks, snomed, tmp_path
):
    results = biomtdnn.train(
        f"best-{recipe}",
        encoder=encoder(family),
        pretrain={"tasks": tiny_tasks["topic"]},
        locations={"mednli": write_mednli_zip(tmp_path)},
        **{"terminology": snomed, "seeds": 2, "epochs": 1, "control": False, "output": tmp_path},
    )
    assert results["system"] == "Ensemble (2 x Transfer + relations)"
    assert len(results_under(tmp_path)) == 1 + 3 + 1 + 1


def test_the_sweep_says_so_and_goes_on_if_the_first_stage_lacks_its_data(caplog):
    plan = Plan.of(merge(read_config("best"), {"pretrain": {"tasks": ["mednli"]}}), "best")
    assert not plan.earlier and len(plan.runs) == 3 and not any(runs[0].init_from for runs in plan.runs)
    assert "leaves out the multi-task stage" in caplog.text


def test_a_recipe_does_not_sweep_seeds():
    with pytest.raises(BiomtdnnError, match="lucky seed"):
        biomtdnn.train("best", sweep={"seed": [1, 2]})
