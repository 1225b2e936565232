"""`biomtdnn sweep` and `--dry-run`, as a user types them."""

import json
import re

import pytest

from biomtdnn.cli.main import main
from biomtdnn.experiments import grids
from biomtdnn.experiments.sweeps import plan_sweep
from biomtdnn.training import trial


@pytest.fixture
def command(encoder, tiny_tasks, tmp_path, capsys):
    def typed(name, config, *words):
        usual = [f"encoder={encoder()}", f"tasks={tiny_tasks['nli']}", "terminology=null", "epochs=1"]
        own = ["init_from=null"] if config == "finetune-open" else [f"pretrain.tasks={tiny_tasks['nli']}"]
        return main([name, config, *usual, *own, f"output={tmp_path / 'out'}", *words]), *capsys.readouterr()

    return typed


def splits_of_runs(folder):
    runs = {path.parent.name: json.loads(path.read_text()) for path in folder.glob("out/*/results.json")}
    return {name: run["tasks"]["nli"]["splits"] for name, run in runs.items()}


def test_a_sweep_chooses_by_mean_dev_score_resumes_and_tests_only_its_choice(command, tmp_path):
    assert command("sweep", "finetune-open", "learning_rate=1e-6,1e-2", "seed=1,2")[0] == 0
    status, out, err = command("sweep", "finetune-open", "learning_rate=1e-6,3e-3,0.01", "seed=1,2")
    assert status == 0 and err.count("finished already") == 4 and err.count("Training ") == 2
    runs = splits_of_runs(tmp_path)
    assert not any("test" in splits for splits in runs.values())
    means = {
        rate: sum(runs[f"learning_rate={rate},seed={seed}"]["dev"]["metrics"]["accuracy"] for seed in (1, 2))
        / 2
        for rate in ("1e-06", "0.003", "0.01")
    }
    best = max(means, key=means.get)
    assert f"Dev chose learning_rate={best}," in out and f"{100 * means[best]:.1f}" in out

    _, out, err = command(
        "sweep", "finetune-open", "learning_rate=1e-6,3e-3,0.01", "seed=1,2", "evaluate_test=true"
    )
    tested = {name for name, splits in splits_of_runs(tmp_path).items() if "test" in splits}
    assert tested == {f"learning_rate={best},seed={seed}" for seed in (1, 2)}
    assert "Training " not in err and out.count('"split": "test"') == 2


def test_seeds_are_averaged_and_a_lucky_one_does_not_win():
    grid = grids.points({"rate": ["a", "b"], "seed": [1, 2]})
    runs = [
        {"tasks": {"nli": {"metric": "accuracy", "splits": {"dev": {"metrics": {"accuracy": score}}}}}}
        for score in (0.9, 0.1, 0.6, 0.6)
    ]
    assert list(grids.ranked(grid, runs).items()) == [("rate=b", [2, 3]), ("rate=a", [0, 1])]


@pytest.mark.parametrize(("key", "first_stages"), [("finetune.clip", 1), ("clip", 2)])
def test_a_recipes_first_stage_is_shared_unless_the_swept_key_reaches_it(
    command, tmp_path, key, first_stages
):
    assert command("sweep", "open", f"{key}=0.5,null")[0] == 0
    assert len(list(tmp_path.rglob("pretrain/results.json"))) == first_stages
    assert len(splits_of_runs(tmp_path).keys() - {"pretrain"}) == 2


def test_points_that_differ_only_in_the_last_stage_share_a_first_one():
    words = ["finetune.epochs=1,2", "seed=1,2,3", "pretrain.clip=1,2", "output=out"]
    plan = plan_sweep("open", words)
    stages = {f"{stage.output}/model": (stage.seed, stage.clip) for stage in plan.earlier}
    assert len(plan.runs) == 12 and len(stages) == 6
    for point, [run] in zip(plan.grid, plan.runs, strict=True):
        assert stages[run.init_from] == (int(point["seed"]), int(point["pretrain.clip"]))


def test_folder_names_stay_inside_the_output_and_apart():
    names = [
        grids.folder_name({"encoder": value})
        for value in ("../a", ".._a", "A/b", "a/b", "x" * 300, "x" * 301)
    ]
    assert len({name.lower() for name in names}) == 6
    assert all(re.fullmatch(r"[\w=,.+-]{1,130}", name) for name in names)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["epochs=2"], "several values"),
        (["mixing.caps={a: 1, b: 2}"], "several values"),
        (["learning_rate=1e-3,fast"], "learning_rate: must be a number"),
        (["learnig_rate=1,2"], "Did you mean 'learning_rate'"),
        (["clip=1,2", "seeds=3"], "seed=1,2,3"),
        (["output=a,b"], "cannot be swept"),
        (["tasks=clinical-sample,terms-pair"], "different dev splits"),
    ],
)
def test_a_mistake_in_any_point_shows_before_the_first_trains(command, tmp_path, words, message):
    status, _, err = command("sweep", "finetune-open", *words)
    assert status == 1 and message in err and not (tmp_path / "out").exists()


def test_a_dry_run_scales_the_timed_updates_to_the_whole_recipe_and_saves_nothing(
    command, tmp_path, monkeypatch
):
    monkeypatch.setattr(trial, "_seconds", lambda update, index: update(index) or 60)
    status, out, _ = command(
        "train", "open", "--dry-run", "seeds=2", "batch_size=11", "finetune.max_steps=100"
    )
    first, *clinical, total = out.splitlines()
    assert status == 0 and not list(tmp_path.iterdir())
    assert "3 updates" in first and re.search(r"peak memory \d+\.\d GB \(", first)
    minutes = [int(re.search(r"100 updates.*about (\d+) min", line)[1]) for line in clinical]
    # A minute an update, and dev, which is smaller than a batch, is scored 34 times at a third of the cost.
    assert len(minutes) == 2 and 100 < minutes[0] < 112
    assert re.search(r"about 3\.[4-9] h", total)


@pytest.mark.parametrize("fault", ["terminology=absent.zip", "freeze=9", "locations.nli=absent.zip"])
def test_a_dry_run_finds_what_would_stop_the_run(command, fault):
    status, out, err = command("train", "finetune-open", fault, "--dry-run")
    assert status == 1 and "passed" not in out and fault.partition("=")[2] in err


def test_a_dry_run_refuses_what_the_real_one_would(command, tmp_path):
    assert (
        "different dev"
        in command("sweep", "finetune-open", "tasks=clinical-sample,terms-pair", "--dry-run")[2]
    )
    (tmp_path / "out/model").mkdir(parents=True)
    (tmp_path / "out/model/mine.txt").touch()
    assert "exists already" in command("train", "finetune-open", "--dry-run")[2]
    inside_a_file = f"output={tmp_path / 'out/model/mine.txt/run'}"
    assert "Cannot write" in command("train", "finetune-open", inside_a_file, "--dry-run")[2]


def test_a_dry_run_of_no_updates_times_nothing(command):
    status, out, _ = command("train", "finetune-open", "epochs=0", "--dry-run")
    assert status == 0 and "not timed" in out


def test_a_point_that_diverges_is_ranked_last_and_the_others_go_on(command):
    status, out, _ = command("sweep", "finetune-open", "learning_rate=1e30,1e-3", "batch_size=4")
    assert status == 0 and re.search(r"1e\+30 +\| diverged", out) and "chose learning_rate=0.001" in out
    assert "Every run" in command("sweep", "finetune-open", "learning_rate=1e30,1e31", "batch_size=4")[2]


def test_the_order_of_the_keys_does_not_move_a_point():
    assert grids.folder_name({"seed": 1, "clip": 2}) == grids.folder_name({"clip": 2, "seed": 1})


def test_a_dry_run_counts_no_time_for_a_finished_run(command):
    command("train", "finetune-open")
    assert "finished already" in command("train", "finetune-open", "--dry-run")[1]
