"""The arms, settings and questions that a study's config gives. Nothing is trained."""

import pytest
import yaml

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments import preflight
from biomtdnn.experiments.ablation.design import read_design
from biomtdnn.experiments.plans import Plan


@pytest.fixture
def design(encoder, tiny_tasks, tmp_path, monkeypatch):
    """design(*typed, **keys) reads a recipe whose first stage has two tasks, and whose last has two more."""
    monkeypatch.chdir(tmp_path)
    nli, topic, likeness, relevance = tiny_tasks.values()
    recipe = {
        "output": "out",
        "pretrain": {"encoder": encoder(), "tasks": [topic, likeness], "task_weights": {"topic": 2}},
        "finetune": {"tasks": [nli, relevance], "class_weights": {"neutral": 2}, "task_weights.relevance": 3},
    }

    def read(*typed, plain=None, **keys):
        (tmp_path / "study.yaml").write_text(yaml.safe_dump((plain or recipe) | keys, sort_keys=False))
        return read_design("study.yaml", typed, None)

    return read


def arms_of(group):
    return {arm.name: arm for arm in group.arms}


def tasks_of(arm):
    return [[task.spec.name for task in stage.tasks] for stage in (arm.first, arm.last) if stage]


def test_a_recipe_gets_each_task_in_its_own_stage_and_reads_each_split_once(design, encoder, monkeypatch):
    read, real = [], preflight.read_split
    monkeypatch.setattr(preflight, "read_split", lambda *a: read.append((a[0].name, a[1])) or real(*a))
    study = design()
    [group] = study.groups
    assert {name: tasks_of(arm) for name, arm in arms_of(group).items()} == {
        "alone": [["nli"]],
        "with topic": [["topic"], ["nli"]],
        "with likeness": [["likeness"], ["nli"]],
        "with relevance": [["nli", "relevance"]],
        "all tasks": [["topic", "likeness"], ["nli", "relevance"]],
    }
    assert [(one.kind, one.against) for one in group.questions] == [
        *[("task", "alone")] * 3,
        ("tasks", "alone"),
    ]
    assert {arm.last.config.encoder for arm in group.arms} == {encoder()}
    assert len(read) == len(set(read)) and (study.seeds, str(study.folder)) == ((1, 2, 3), "out-ablation")


def test_a_plain_config_gets_every_method_and_its_control(design, encoder, tiny_tasks, snomed):
    plain = {"output": "out", "encoder": encoder(), "tasks": tiny_tasks["nli"], "terminology": snomed}
    arms = arms_of(design("seeds=2", plain=plain).groups[0])
    assert arms["alone"].last.config.terminology is None
    for method in ("paper", "facts", "relations"):
        for ending in ("", " (shuffled)"):
            knowledge = arms[f"alone + {method}{ending}"].last.config.knowledge
            assert (knowledge.method, knowledge.shuffled) == (method, bool(ending))


def test_leaving_one_out_is_compared_with_all(design):
    [group] = design("ablate.tasks=all,all-but-one").groups
    assert tasks_of(arms_of(group)["without topic"]) == [["likeness"], ["nli", "relevance"]]
    assert {(one.arm, one.against, one.task) for one in group.questions} == {
        ("all tasks", f"without {task}", task) for task in ("topic", "likeness", "relevance")
    }


def test_settings_go_by_target_then_size_then_arm_and_short_runs_are_lengthened(design, tiny_tasks):
    own = {"like": "with topic", "set": {"clip": 4, "pretrain.clip": 5}, "train_rows": 9, "targets": "nli"}
    ablate = {
        "targets": ["nli", "relevance"],
        "tasks": "alone",
        "train_rows": [500, 9],
        "min_updates": 20,
        "by_target": {"nli": {"clip": 2, "batch_size": 3}},
        "by_size": {9: {"clip": 3}},
        "arms": {"clip 4.0": own},
    }
    study = design("ablate.by_size.9.epochs=2", ablate=ablate)
    few, whole, *others = study.groups
    assert [(group.target.name, group.rows) for group in others] == [("relevance", 9), ("relevance", 33)]
    assert {name: arm.last.config.clip for name, arm in arms_of(few).items()} == {
        "alone": 3,
        "with topic": 3,
        "clip 4.0": 4,
    }
    assert [arm.first.config.clip for arm in few.arms[1:]] == [1, 5]
    short, long = few.arms[0].last.config, whole.arms[0].last.config
    assert (short.max_steps, short.eval_steps, long.max_steps, long.clip) == (20, 10, None, 2)
    assert "nli has 33 rows, which stand in for 500." in study.notes
    assert len(design("ablate.targets=relevance", ablate=ablate).groups) == 2


def test_a_target_in_the_first_stage_has_no_more_rows_there(design, tiny_tasks, encoder, caplog):
    pretrain = {"encoder": encoder(), "tasks": [tiny_tasks["topic"], tiny_tasks["nli"]]}
    arms = arms_of(design("train_rows=9", pretrain=pretrain).groups[0])
    assert arms["alone"].first is None and arms["with relevance"].first is None
    first = arms["all tasks"].first.config
    assert (first.target, first.train_rows) == ("nli", 9)
    recipe = {"output": "out", "pretrain": pretrain, "finetune": {"tasks": tiny_tasks["nli"]}}
    Plan.of(recipe | {"train_rows": 9}, "recipe").check()
    assert "trains on all the rows of nli" in caplog.text


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("ablate.task=all", "Did you mean 'tasks'"),
        ("ablate.tasks=alone,topik", "Did you mean 'topic'"),
        ("ablate.train_rows=half", "neither a number of rows nor 'all'"),
        ("ablate.knowledge=facts", "needs a terminology"),
        ("ablate.by_target.nil.epochs=1", "Did you mean 'nli'"),
        ("ablate.arms.mine.like=with topik", "Did you mean 'with topic'"),
        ("ablate.arms.alone.set.epochs=1", "has an arm of that name"),
        ("ablate.arms.mine.set.epoch=1", "the arm 'mine': unknown key 'epoch'"),
        ("ablate.arms.mine.set.seed=4", "seed cannot be set here"),
        ("ablate.arms.mine.set.pretrain=[3]", "pretrain must"),
        ("ablate.arms.mine.set.tasks=rte", "must include the target"),
        ("ablate.arms.mine.set.encoder=other", "Set pretrain.encoder"),
        ("ablate.arms.mine.set.knowledge.method=facts", "has no terminology"),
        ("ablate.arms.mine.set.locations.nli=other", "other rows of nli"),
    ],
)
def test_a_mistake_in_any_arm_is_named(design, tiny_tasks, tmp_path, typed, message):
    (tmp_path / "other").mkdir()
    for split in ("train", "dev", "test"):
        row = '{"premise": "a", "hypothesis": "%s", "label": "neutral"}\n'
        (tmp_path / f"other/nli-{split}.jsonl").write_text(row % split)
    with pytest.raises(BiomtdnnError, match=message):
        design("ablate.tasks=all", typed)


def test_train_sends_a_studys_config_to_ablate():
    with pytest.raises(BiomtdnnError, match="biomtdnn ablate"):
        Plan.of({"ablate": {}, "tasks": "rte", "output": "out"}, "study.yaml")
