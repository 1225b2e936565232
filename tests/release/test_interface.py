"""The released interface. A later release may add to it, and must keep all of this."""

import dataclasses
import inspect
import pkgutil
import runpy
import shlex
import subprocess
import sys
import tomllib
import typing
from pathlib import Path

import pytest
import yaml

import biomtdnn
from biomtdnn.cli.main import build_parser, main
from biomtdnn.data.tasks import builtin_tasks, load_task
from biomtdnn.experiments.recipes import Recipe
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import builtin_configs
from tests.cli.make import ROOT, make

RELEASED = yaml.safe_load(Path(__file__).with_name("interface.yaml").read_bytes())
STORED = Path(__file__).parent / "format-1"


def parameters(function):
    return [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]


def assert_accepts_the_same_calls(function, signature):
    """Released parameters keep their kinds, defaults and positions, and any new one is optional."""
    factory = {"FACTORY": dataclasses._HAS_DEFAULT_FACTORY}  # what a signature shows for a default_factory
    released, current = parameters(eval(f"lambda {signature}: None", factory)), parameters(function)
    positional = [parameter for parameter in released if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    assert current[: len(positional)] == positional
    assert all(parameter in current for parameter in released)
    assert all(new.default is not new.empty for new in current if new not in released)


@pytest.mark.parametrize("name", RELEASED["functions"])
def test_functions_and_methods(name):
    assert_accepts_the_same_calls(pkgutil.resolve_name(name), RELEASED["functions"][name])


def test_the_package_exports_each_name():
    assert set(RELEASED["exports"]) <= set(biomtdnn.__all__)
    assert all(hasattr(biomtdnn, name) for name in biomtdnn.__all__)
    assert pkgutil.resolve_name("biomtdnn.knowledge.concepts.Mention") is biomtdnn.Mention


def test_records_keep_their_fields_in_order_and_stay_frozen():
    terminology = biomtdnn.open_terminology(STORED / "terminology")
    model = biomtdnn.load(STORED / "runs/facts/model", terminology=STORED / "terminology")
    explanation = model.explain("On Eliquis, has pneumonia.", "The patient has a lung disease.")
    review = model.review("Has a cough. No fever.", "He has a cough.")
    [verdict] = review.verdicts
    evidence = typing.get_args(typing.get_type_hints(type(verdict))["evidence"])[0]("supported", 1, 0, 1, "H")
    records = [explanation, explanation.prediction, verdict, evidence, next(terminology.concepts())]
    records += [explanation.premise_concepts[0], explanation.paths[0], explanation.facts[0]]
    records += [review, verdict.claims[0], biomtdnn.Span(0, 1, "H", "Finding", 1), biomtdnn.Note("H")]
    assert {type(record).__name__ for record in records} == set(RELEASED["records"])
    for record in records:
        assert_accepts_the_same_calls(type(record), RELEASED["records"][type(record).__name__])
        with pytest.raises(dataclasses.FrozenInstanceError):
            setattr(record, dataclasses.fields(record)[0].name, None)


def test_a_terminology_keeps_its_members():
    terminology = biomtdnn.open_terminology(STORED / "terminology")
    for name, signature in RELEASED["terminology"].items():
        member = getattr(terminology, name)
        if signature is not None:
            assert_accepts_the_same_calls(member, signature)


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_each_command_takes_its_flags_and_keeps_their_defaults(command):
    released, parser = RELEASED["commands"][command], build_parser()
    plain = vars(parser.parse_args(shlex.split(command)))
    assert {key: plain[key] for key in released.get("defaults", {})} == released.get("defaults", {})
    for flag in released.get("flags", ()):
        given = vars(parser.parse_args(shlex.split(f"{command} {flag}")))
        assert given != plain, flag


def test_exit_statuses(capsys):
    assert main(["list"]) == 0
    assert main(["check", "no-such-task"]) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["no-such-command"])


def test_importing_the_package_and_asking_for_help_need_no_torch():
    program = "import sys, biomtdnn.cli.main as cli; cli.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert "biomtdnn" in loaded.stdout.split() and "torch" not in loaded.stdout.split()


def test_config_keys_keep_their_defaults():
    config = TrainConfig.parse({"output": "x", "tasks": "mqp", "model": "esim", "definitions": {}}, "test")
    defaults = TrainConfig.parse({"output": "x", "tasks": "mqp"}, "test").model_dump(mode="json")
    for key, expected in RELEASED["config"].items():
        group, _, name = key.rpartition(".")
        values = config.model_dump(mode="json")[group] if group else defaults
        assert values[name] == expected, key


@pytest.mark.parametrize("key", RELEASED["config choices"])
def test_config_keys_keep_their_choices(key):
    group, _, name = key.rpartition(".")
    for choice in RELEASED["config choices"][key]:
        values = {group: {name: choice}} if group else {name: choice}
        config = TrainConfig.parse({"output": "x", "tasks": "mqp"} | values, "test")
        assert getattr(getattr(config, group) if group else config, name) == choice


def test_recipes_keep_their_keys():
    assert set(RELEASED["recipe keys"].split()) <= Recipe.model_fields.keys()


def test_built_in_configs_and_tasks_remain():
    assert set(RELEASED["configs"].split()) <= set(builtin_configs())
    assert set(RELEASED["tasks"].split()) <= set(builtin_tasks())


@pytest.mark.parametrize("task", RELEASED["task files"], ids=lambda task: task["type"])
def test_task_files_keep_their_keys_and_metrics(task, tmp_path):
    (tmp_path / "task.yaml").write_text(yaml.safe_dump(task))
    assert list(load_task(tmp_path / "task.yaml").metrics) == task["metrics"]


@pytest.mark.parametrize("target", RELEASED["make"])
def test_make_targets_pass_on_their_variables(target):
    variables = RELEASED["make"][target].split()
    done = make("--dry-run", target, *(f"{name}=given-{name}" for name in variables))
    assert done.returncode == 0 and done.stdout
    assert all(f"given-{name}" in done.stdout for name in variables)


@pytest.mark.parametrize("script", RELEASED["scripts"])
def test_documented_scripts_start(script, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [script, "--help"])
    with pytest.raises(SystemExit, match="0"):
        runpy.run_path(str(ROOT / script), run_name="__main__")
    shown = capsys.readouterr().out
    assert all(word in shown for word in ["usage:", *RELEASED["scripts"][script].split()])


def test_documented_files_and_extras_remain():
    assert all((ROOT / name).is_file() for name in RELEASED["files"])
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(RELEASED["extras"]) <= project["optional-dependencies"].keys()
    assert pkgutil.resolve_name(project["scripts"]["biomtdnn"]) is main
