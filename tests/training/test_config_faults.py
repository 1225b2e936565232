"""Keys may be written with dots, and whatever is wrong with a value is said in the product's own words."""

import itertools
import random
import re
import typing

import pytest
import yaml

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.experiments.plans import Plan
from biomtdnn.experiments.recipes import Recipe
from biomtdnn.settings import Settings
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, parse_overrides, read_config


@pytest.fixture
def planned(tmp_path):
    def plan(text, *overrides):
        (tmp_path / "mine.yaml").write_text(text)
        return Plan.of(merge(read_config(tmp_path / "mine.yaml"), parse_overrides(overrides)), "mine.yaml")

    return plan


def respelt(values, draw):
    """Write some of the keys of each group with dots, outside the group."""
    spelt = {}
    for key, value in values.items():
        if not isinstance(value, dict):
            spelt[key] = value
            continue
        for inner, one in respelt(value, draw).items():
            if draw.random() < 0.5:
                spelt[f"{key}.{inner}"] = one
            else:
                spelt.setdefault(key, {})[inner] = one
    return spelt


def test_every_spelling_of_a_recipe_gives_the_same_runs(planned):
    recipe = {
        "base": "open",
        "knowledge": {"method": "facts", "shuffled": True},
        "pretrain": {"epochs": 7, "mixing": {"rule": "uniform", "caps": {"rte": 5}}},
        "finetune": {"lora": {"rank": 2, "alpha": 3}},
        "sweep": {"knowledge": {"width": [8, 16]}},
    }
    expected = planned(yaml.safe_dump(recipe))
    assert expected.earlier[0].mixing.caps["rte"] == 5 and expected.runs[1][0].knowledge.width == 16
    for seed in range(12):
        assert planned(yaml.safe_dump(respelt(recipe, random.Random(seed)))) == expected


def test_a_stage_may_name_its_config_and_have_dotted_keys(planned):
    plans = [planned("base: open\nfinetune: finetune-demo\nfinetune.epochs: 9")]
    for words in itertools.permutations(["finetune=finetune-demo", "finetune.epochs=9"]):
        plans.append(planned("base: open", *words))
    assert {(plan.runs[0][0].tasks, plan.runs[0][0].epochs) for plan in plans} == {(("clinical-sample",), 9)}


def test_a_users_own_names_keep_their_dots(planned):
    lines = "base: finetune-open\nlocations.trial.v2: here\nclass_weights: {E11.9: 2, codes: {I10.0: 3}}"
    [[config]] = planned(lines, "task_weights.trial.v2=4", "class_weights.codes.J18.9=5").runs
    assert (config.locations, config.task_weights) == ({"trial.v2": "here"}, {"trial.v2": 4})
    assert config.class_weights == {"E11.9": 2, "codes": {"I10.0": 3, "J18.9": 5}}


def test_task_files_and_python_take_dotted_keys(own_task):
    task = own_task(**{"columns.first": "note", "splits.dev.files": "dev.csv", "aliases": {"n.a.": "absent"}})
    assert (task.columns.first, task.files("dev"), task.aliases) == ("note", ("dev.csv",), {"n.a.": "absent"})
    with pytest.raises(BiomtdnnError, match=r"knowledge\.width: must be above 0, not 0"):
        biomtdnn.train("finetune-open", **{"knowledge.width": 0})


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("knowledge: {method: paper}\nknowledge.method: facts", "knowledge.method is given twice, with dots"),
        ("finetune: {lora.rank: 2}\nfinetune.lora: {rank: 4}", "finetune.lora.rank is given twice"),
        ("lora: null\nlora.rank: 2", "lora is given both a value and keys of its own"),
        ("epochs: 1\nepochs: 2", "mine.yaml: epochs is given twice, on lines 2 and 3"),
        ("knowledge.methd: facts", "knowledge: unknown key 'methd'. Did you mean 'method'?"),
        ("name: 2020-13-01", "is not valid YAML"),
        ("pretrain.tasks: []", "names no task for the multi-task stage. To leave that stage out, set init_f"),
        ("tasks: []", "finetune: tasks: must not be empty."),
        ("tasks: [rte, [mqp]]", "tasks, entry 2: must be text, not a list."),
        ("optimizer: sgd", "must be 'adamw', 'adamax', 'adam' or 'adagrad', not 'sgd'."),
        ("class_weights: even", "class_weights: must be 'balanced' or a group of 'key: value' lines, not 'e"),
        ("class_weights.neutral: -1", "class_weights.neutral: must be above 0, not -1."),
        ("class_weights.mqp.same: x", "class_weights.mqp.same: must be a number, not 'x'."),
        ("checker.doubtful: [0.1]", "checker.doubtful, entry 2: needs a value."),
        ("epochs: " + "She has a cough. " * 3, "epochs: must be a whole number, not a long text."),
    ],
)
def test_a_fault_is_named(planned, lines, message):
    with pytest.raises(BiomtdnnError, match=re.escape(message)):
        planned(f"base: open\n{lines}")


def paths(schema):
    for key, field in schema.model_fields.items():
        yield (key,)
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if not typing.get_origin(kind) and isinstance(kind, type) and issubclass(kind, Settings):
                yield from ((key, *path) for path in paths(kind))


WRONG = [None, True, -1, 0.5, 2**40, float("nan"), "", "x", [], [1, 2, 3], [[]], {}, {"x": []}, {1: -1}]
PYDANTIC = re.compile(
    r"Input should|should (have|match)|Field required|valid \w+|alue error|\w\[|Extra|: cannot be [\w']+\.$"
)


@pytest.mark.parametrize(
    ("schema", "sound"),
    [
        (TrainConfig, {"output": "x", "tasks": "rte"}),
        (Recipe, {"output": "x", "pretrain": None, "finetune": {}}),
        (TaskSpec, {"name": "x", "type": "pair", "labels": ["a", "b"], "splits": {"train": "x.csv"}}),
    ],
)
def test_no_value_of_any_key_gets_pydantics_words_or_a_traceback(schema, sound):
    messages = []
    for path, value in itertools.product(paths(schema), WRONG):
        for key in reversed(path):
            value = {key: value}
        try:
            schema.parse(sound | value, "mine.yaml")
        except BiomtdnnError as error:
            messages.append(str(error))
    assert len(messages) > 50
    assert [one for one in messages if PYDANTIC.search(one) or one.rstrip()[-1] not in ".?"] == []
