"""The docs' own examples of parts are installed as a package, and trained with."""

import json
import re
import shutil
import sys
import tomllib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch

import biomtdnn
from biomtdnn import BiomtdnnError, parts
from biomtdnn.cli.main import main
from biomtdnn.data.tasks import load_task
from biomtdnn.models.manifest import read_manifest
from biomtdnn.settings import entry_points
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.loop.own_sampler import SampledSchedule
from biomtdnn.training.setup.task_data import read_tasks
from tests.tiny import PAIRS, weights

PAGE = (Path(__file__).parents[2] / "docs/train/parts.md").read_text()
PAIR = ("She has PNA.", "She has a lung disease.")
FAULTY = """
from biomtdnn import parts

class Idle(parts.Loss): pass
class Plain: pass
class Unsummed(parts.Loss):
    def compute(self, scores, batch, head): return scores
class Scripted(parts.Sampler):
    def batches(self, epoch): return self.script(epoch)
"""


def install(folder, package, groups, **modules):
    """Write what pip would: the modules, and the metadata that names their entry points."""
    (about := folder / f"{package.replace('-', '_')}-0.1.dist-info").mkdir()
    (about / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 0.1\n")
    lines = [[f"[{group}]", *map(" = ".join, entries.items())] for group, entries in groups.items()]
    (about / "entry_points.txt").write_text("\n".join(line for group in lines for line in group))
    for name, code in modules.items():
        (folder / f"{name}.py").write_text(code)


def forget():
    """Become a process that has loaded no part."""
    entry_points._found.clear()
    entry_points._allowed.clear()
    for module in ("my_parts", "faulty_parts"):
        sys.modules.pop(module, None)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    [project] = tomllib.loads(re.search(r"```toml\n(.*?)```", PAGE, re.S)[1]).values()
    code = "\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.S))
    install(folder, project["name"], project["entry-points"], my_parts=code)
    losses = {name.lower(): f"faulty_parts:{name}" for name in ("Idle", "Plain", "Unsummed", "Absent")}
    groups = {"biomtdnn.losses": losses | {"twice": "a:B", "crashing": "crashing_part:Loss"}}
    groups |= {
        "biomtdnn.samplers": {"scripted": "faulty_parts:Scripted"},
        "biomtdnn.task_types": {"pair": "a:B"},
    }
    install(folder, "faulty", groups, faulty_parts=FAULTY, crashing_part="1 / 0")
    install(folder, "other", {"biomtdnn.losses": {"twice": "c:D"}})
    return folder


@pytest.fixture(autouse=True)
def installed(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    yield
    forget()


@pytest.fixture(scope="module")
def trained(site, settings, snomed, tmp_path_factory):
    """One run with all four parts."""
    folder = tmp_path_factory.mktemp("parts")
    rows = [{"text": text, "label": text.count(" ")} for _, text, _ in PAIRS]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    lines = "type: count\noptions.most: 4\nsplits: {train: rows.jsonl, dev: rows.jsonl}"
    (folder / "words.yaml").write_text(lines)
    changes = {"tasks": [*settings["tasks"], folder / "words.yaml"], "terminology": snomed, "overlap": "keep"}
    changes |= {
        "knowledge.method": "names",
        "knowledge.options.most": "1",
        "loss": "focal",
        "sampler": "annealed",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        biomtdnn.train("finetune-open", **settings | changes, output=folder / "run")
    forget()
    return folder


def test_a_run_records_its_parts_and_is_repeated_with_them(trained, tmp_path):
    results = json.loads((trained / "run/results.json").read_text())
    own = {"loss_options.gamma": 2, "sampler_options.last_power": 0.2}
    own |= {"knowledge.options.most": 1, "options of words.most": 4}
    assert own.items() <= results["settings"].items() and results["versions"]["my-parts"] == "0.1"
    assert results["system"].endswith("+ names")
    again = biomtdnn.train(trained / "run/rerun.yaml", output=tmp_path)
    assert again["tasks"] == results["tasks"]
    assert all(torch.equal(one, weights(tmp_path)[name]) for name, one in weights(trained / "run").items())
    with pytest.raises(BiomtdnnError, match=r"loss_options\.gamma was 2\.0 and is now 1\.0"):
        biomtdnn.train(trained / "run/rerun.yaml", output=tmp_path, loss_options={"gamma": 1})


def test_a_model_imports_nothing_until_it_is_allowed_to(trained, tiny_tasks, monkeypatch):
    model, recorded = trained / "run/model", json.loads((trained / "run/results.json").read_text())["tasks"]
    with pytest.raises(BiomtdnnError, match=r"task type 'count'.* runs no code unasked.*_PARTS=my-parts"):
        biomtdnn.load(model)
    assert "my_parts" not in sys.modules and "my_parts" not in (model / "biomtdnn.json").read_text()
    monkeypatch.setenv("BIOMTDNN_PARTS", "other, My_Parts")
    loaded = biomtdnn.load(model)
    for name, task in (("nli", tiny_tasks["nli"]), ("words", trained / "words.yaml")):
        expected = recorded[name]["splits"]["dev"]["metrics"]
        assert loaded.evaluate(task, "dev")["metrics"] == pytest.approx(expected, abs=1e-4)
    explained = loaded.explain(*PAIR, "nli")
    assert explained.prediction.probabilities != explained.without_knowledge.probabilities
    assert load_task(trained / "words.yaml").task_type.reader.options.most == 4


def test_a_model_names_the_part_that_it_lacks(trained, site, monkeypatch):
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place != str(site)])
    parts.allow("my-parts")
    with pytest.raises(BiomtdnnError, match=r"type 'count', .* package my-parts 0\.1\. No installed package"):
        biomtdnn.load(trained / "run/model")
    assert main(["leaderboard", str(trained / "run")]) == 0


@pytest.mark.parametrize("name", ["my_parts:Count", "my_parts.Count", "my_parts.py", "count"])
@pytest.mark.parametrize("package", [None, "my-parts", "faulty"])
def test_no_edit_of_a_model_makes_it_import_code(trained, tmp_path, name, package):
    manifest = json.loads((trained / "run/model/biomtdnn.json").read_text())
    manifest["heads"][1]["type"] = name
    manifest["parts"] = [{"kind": "task type", "name": name, "package": package, "version": "1"}] * bool(
        package
    )
    (tmp_path / "biomtdnn.json").write_text(json.dumps(manifest))
    shutil.copyfile(Path(sys.path[0], "my_parts.py"), tmp_path / "my_parts.py")
    parts.allow("faulty")
    with pytest.raises(BiomtdnnError, match=re.escape(f"'{name}'")):
        read_manifest(tmp_path)
    assert "my_parts" not in sys.modules


def test_a_loss_shapes_the_weights_and_the_model_needs_neither_it_nor_the_sampler(run, site, monkeypatch):
    def trained_with(folder, **changes):
        return weights(run(folder, epochs=1, sampler="annealed", **changes))[
            "encoder.layer.1.output.dense.weight"
        ]

    usual = trained_with("usual")
    # With gamma at 0, the focal loss is the cross-entropy.
    torch.testing.assert_close(
        trained_with("flat", loss="focal", loss_options={"gamma": 0}), usual, atol=1e-4, rtol=0
    )
    folder = run("focal", epochs=1, sampler="annealed", loss="focal")
    assert (weights(folder)["encoder.layer.1.output.dense.weight"] - usual).abs().max() > 1e-3
    forget()
    monkeypatch.setattr(sys, "path", [place for place in sys.path if place != str(site)])
    assert biomtdnn.load(folder / "model").predict([PAIR])[0].label


def schedule(tiny_tasks, sampler, **changes):
    values = {"output": "", "tasks": [tiny_tasks["nli"], tiny_tasks["relevance"]], "overlap": "keep"}
    config = TrainConfig.parse(values | {"sampler": sampler, "batch_size": 2} | changes, "")
    tasks = read_tasks(config)
    return SampledSchedule(tasks, {task.spec.name: {"train": None} for task in tasks}, config)


def test_a_samplers_batches_depend_on_the_seed_and_the_step_alone(tiny_tasks):
    def listed(plan, start):
        return [(task, units.tolist()) for task, units in plan.updates(start, plan.steps)]

    plan = schedule(tiny_tasks, "annealed", epochs=40, sampler_options={"last_power": 0})
    whole, tenth = listed(plan, 0), plan.steps // 10
    assert listed(plan, 31) == whole[31:] != listed(schedule(tiny_tasks, "annealed", seed=2), 31)
    early, late = (Counter(task for task, _ in part)[1] / tenth for part in (whole[:tenth], whole[-tenth:]))
    assert early == pytest.approx(0.25, abs=0.1) and late == pytest.approx(0.5, abs=0.1)  # 11 units, and 33


@pytest.mark.parametrize(
    ("script", "message"),
    [
        (lambda epoch: epoch.usual[1:], "gave 22 batches, and an epoch has 23"),
        (lambda epoch: [("rte", [0]) for _ in epoch.usual], "not one of: nli, relevance"),
        (lambda epoch: [("relevance", [11]) for _ in epoch.usual], "from 0 to 10"),
        (lambda epoch: [("nli", []) for _ in epoch.usual], "empty"),
        (lambda epoch: [("nli", np.random.default_rng().choice(33, 2)) for _ in epoch.usual], "asked again"),
    ],
)
def test_a_samplers_mistake_is_named(tiny_tasks, script, message):
    entry_points.SAMPLER.load("scripted").script = staticmethod(script)
    with pytest.raises(BiomtdnnError, match=message):
        schedule(tiny_tasks, "scripted")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"loss": "focl"},
            "Did you mean 'focal'? A loss of your own needs an installed entry point in the gr",
        ),
        ({"loss": "my_parts:Focal"}, "'my_parts:Focal' is not one of"),
        ({"knowledge.method": "name"}, "knowledge.method: 'name' is not one of: paper, facts"),
        ({"loss": "twice"}, "the loss 'twice' is in both faulty (a:B) and other (c:D)."),
        ({"loss": "crashing"}, "package faulty (crashing_part:Loss) cannot be imported: ZeroDivisionError"),
        ({"loss": "absent"}, "cannot be imported: AttributeError"),
        ({"loss": "plain"}, "is not a subclass of biomtdnn.parts.Loss."),
        ({"loss": "idle"}, "lacks compute."),
        ({"loss": "unsummed"}, "Unsummed must give one number"),
        ({"loss": "focal", "loss_options.gamma": -1}, "loss_options.gamma: must be 0 or more, not -1."),
        (
            {"loss": "focal", "loss_options.gama": 1},
            "loss_options: unknown key 'gama'. Did you mean 'gamma'?",
        ),
        ({"loss": "focal", "tasks": "likeness"}, "is for single and pair tasks, and this run has none"),
        ({"sampler": "annealed", "model": "features"}, "takes no loss or sampler"),
        (
            {"knowledge.method": "names", "terminology": "x", "model": "esim"},
            "names needs model=mtdnn, not e",
        ),
    ],
)
def test_a_missing_broken_or_misused_part_is_named(run, tiny_tasks, changes, message):
    with pytest.raises(BiomtdnnError, match=re.escape(message)):
        run(**changes | ({"tasks": tiny_tasks[changes["tasks"]]} if "tasks" in changes else {}))


def test_list_shows_the_parts_and_imports_none(capsys):
    assert main(["list"]) == 0 and "my_parts" not in sys.modules
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"focal loss my-parts", "pair task type faulty (never used: a built-in one has this name)"} < set(
        lines
    )


def test_those_who_use_no_part_pay_for_no_search(run, snomed, monkeypatch):
    monkeypatch.setattr(
        entry_points.PartKind, "installed", lambda kind: pytest.fail(f"{kind.group} was read")
    )
    folder = run(epochs=0, terminology=snomed, knowledge={"method": "facts"})
    assert biomtdnn.load(folder / "model").predict([PAIR])[0].label


def test_a_study_tries_ones_own_method_and_each_run_can_be_repeated(settings, snomed, tmp_path):
    values = settings | {"terminology": snomed, "epochs": 1, "seeds": 1, "evaluate_test": False}
    values["ablate"] = {"knowledge": ["names"], "shuffled": False, "train_rows": ["all"], "min_updates": 1}
    (tmp_path / "study.yaml").write_text(json.dumps(values | {"output": str(tmp_path / "study")}))
    assert main(["ablate", str(tmp_path / "study.yaml")]) == 0
    [folder] = [one.parent for one in tmp_path.rglob("results.json") if "+ names" in one.read_text()]
    again = biomtdnn.train(folder / "rerun.yaml", output=tmp_path / "again")["tasks"]["nli"]["splits"]
    recorded = json.loads((folder / "results.json").read_text())["tasks"]["nli"]["splits"]
    assert "test" not in again and again["dev"]["metrics"] == pytest.approx(
        recorded["dev"]["metrics"], abs=1e-3
    )
