from pathlib import Path

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.data.tasks import load_task
from biomtdnn.experiments.recipes import is_recipe, parse_recipe
from biomtdnn.models.settings import KnowledgeSettings
from biomtdnn.models.specs import DefinitionSettings
from biomtdnn.training.config import Lora, Mixing, TrainConfig
from biomtdnn.training.config_files import builtin_configs, merge, parse_overrides, read_config


def configured(name, *overrides):
    values = merge(read_config(name), parse_overrides(overrides))
    return parse_recipe(values, name) if is_recipe(values) else TrainConfig.parse(values, name)


@pytest.mark.parametrize("recipe", ["paper", "open", "demo"])
def test_each_recipe_trains_all_four_types_and_its_stages_join_up(recipe):
    both = configured(recipe)
    pretrain, finetune = (TrainConfig.parse(stage, recipe) for stage in (both.pretrain, both.finetune))
    assert {load_task(name).type for name in pretrain.tasks} == {"single", "pair", "similarity", "ranking"}
    assert pretrain == configured(f"pretrain-{recipe}")
    assert finetune == configured({"paper": "finetune-mednli"}.get(recipe, f"finetune-{recipe}"))


def test_a_recipe_hands_each_key_to_its_stage():
    recipe = configured("open", "tasks=mqp", "seed=7", "pretrain.epochs=9", "output=x", "terminology=null")
    assert (recipe.finetune["tasks"], recipe.finetune["init_from"]) == ("mqp", str(Path("x/pretrain/model")))
    assert recipe.pretrain["seed"] == recipe.finetune["seed"] == "7"
    assert recipe.pretrain["epochs"] == "9" != recipe.finetune["epochs"]
    assert "mnli-sample" in recipe.pretrain["tasks"]
    alone = configured("open", "init_from=null")
    assert alone.pretrain is None and "MiniLM" in alone.finetune["encoder"]


def test_a_stages_own_key_wins():
    recipe = configured("open", "epochs=1", "finetune.epochs=4", "pretrain.output=shared")
    assert (recipe.pretrain["epochs"], recipe.finetune["epochs"]) == ("1", "4")
    assert recipe.finetune["init_from"] == str(Path("shared/model"))
    recipe = configured("open", "finetune=finetune-demo", "init_from=mine")
    assert (recipe.pretrain, recipe.finetune["init_from"], recipe.finetune["tasks"]) == (
        None,
        "mine",
        ["clinical-sample"],
    )
    assert configured("open", "finetune.init_from=mine").finetune["init_from"] == "mine"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"word_vectors": "absent.txt", "knowledge": {"method": "paper"}}, "no file absent.txt"),
        ({"knowledge": {"linker": "absent.json"}}, "no file absent.json"),
        ({"inherit_head": "typo"}, "no head 'typo'"),
        ({"terminology": "absent.zip"}, "no terminology at"),
        ({"finetune": {"output": "elsewhere"}}, "finetune.output"),
    ],
)
def test_a_clinical_stages_mistake_shows_before_pretraining(encoder, tiny_tasks, tmp_path, change, message):
    pretrain = {"tasks": tiny_tasks["nli"]}
    with pytest.raises(BiomtdnnError, match=message):
        biomtdnn.train("demo", encoder=encoder(), freeze=1, output=tmp_path, pretrain=pretrain, **change)
    assert not list(tmp_path.iterdir())


def test_overrides_take_their_keys_types():
    config = configured(
        "finetune-mednli",
        "learning_rate=2e-5",
        "output=007",
        "terminology=null",
        "tasks=[a, b]",
        "mixing.cap=5",
    )
    assert (config.learning_rate, config.output, config.terminology) == (2e-5, "007", None)
    assert (config.tasks, config.mixing.cap) == (("a", "b"), 5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["finetune-mednli", "learnig_rate=1"], "Did you mean 'learning_rate'"),
        (["finetune-mednli", "mixing.rul=uniform"], "mixing: unknown key 'rul'. Did you mean 'rule'"),
        (["demo", "epoch=1"], "Did you mean 'epochs'"),
        (["finetune-mednli", "batch_size=0"], "batch_size: must be above 0, not '0'"),
        (["finetune-mednli", "lora.alpha=4"], "needs lora.rank"),
        (["finetune-mednli", "weights=bf16"], "needs lora.rank or freeze"),
        (["finetune-mednli", "weights=bf16", "freeze=2", "precision=fp32"], "computes in bf16"),
        (["esim", "lora.rank=4"], "lora is for a transformer"),
        (["finetune-mednli", "epochs"], "not KEY=VALUE"),
        (["finetune-mednli", "terminology="], "has no value"),
        (["finetune-mednl"], "Did you mean 'finetune-mednli'"),
        (["absent.yaml"], "Cannot read absent.yaml"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(BiomtdnnError, match=message):
        configured(*arguments)


def test_a_config_builds_on_another(tmp_path):
    (tmp_path / "a.yaml").write_text("base: pretrain-open\nmixing: {rule: uniform}")
    (tmp_path / "b.yaml").write_text("base: a.yaml\nepochs: 9")
    config = configured(tmp_path / "b.yaml")
    assert (config.epochs, config.mixing.rule, config.mixing.cap) == (9, "uniform", 20000)
    (tmp_path / "a.yaml").write_text(yaml.safe_dump({"base": "b.yaml"}))
    with pytest.raises(BiomtdnnError, match="its own base"):
        configured(tmp_path / "b.yaml")


def test_the_docs_name_every_key_and_config():
    page = "".join(
        (Path(__file__).parents[2] / f"docs/{name}.md").read_text()
        for name in ("reference/configs", "train/baselines")
    )
    nested = {
        "definitions": DefinitionSettings,
        "mixing": Mixing,
        "knowledge": KnowledgeSettings,
        "lora": Lora,
    }
    keys = [f"{group}.{key}" for group, settings in nested.items() for key in settings.model_fields]
    names = [*keys, *TrainConfig.model_fields.keys() - nested.keys(), *builtin_configs()]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_tracker_gets_losses_rates_speed_and_dev_scores(run):
    with pytest.raises(BiomtdnnError, match=r"'nonesuch' is not installed.*biomtdnn\[trackers\]"):
        run(trackers="nonesuch")
    events = EventAccumulator(str(run(epochs=1, warmup=0.4, trackers="tensorboard") / "biomtdnn")).Reload()
    logged = {tag: {one.step: one.value for one in events.Scalars(tag)} for tag in events.Tags()["scalars"]}
    assert list(logged["train/learning_rate"].values()) == pytest.approx(
        [5e-4, 1e-3, 1e-3, 2e-3 / 3, 1e-3 / 3]
    )
    assert list(logged["train/nli/loss"]) == [1, 2, 3, 4, 5] and list(logged["dev/nli"]) == [5]
    assert min(logged["train/tokens_per_second"].values()) > 0


def test_a_comma_parts_tasks_unless_it_is_in_the_name_of_a_file(tmp_path):
    (file := tmp_path / "Ward 7, March.xlsx").touch()
    for one in (str(file), f"{file}#Pairs"):
        assert TrainConfig(output="", tasks=one).tasks == (one,)
    assert TrainConfig(output="", tasks="rte, mqp").tasks == ("rte", "mqp")
