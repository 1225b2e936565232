"""When a folder's run counts as the one that is asked for."""

import json
import shutil

import pytest
import torch

import biomtdnn
from biomtdnn import BiomtdnnError
from biomtdnn.cli.main import main
from biomtdnn.training.identity import require_same
from biomtdnn.training.setup.overlap import SEEN_ROWS
from tests.tiny import weights


class FirstMentions:
    def __init__(self, terminology, most):
        self.linker, self.most, self.seen = (
            biomtdnn.open_linker(biomtdnn.open_terminology(terminology)),
            most,
            [],
        )

    def link(self, texts):
        self.seen += texts
        return [mentions[: self.most] for mentions in self.linker.link(texts)]


def test_a_python_linker_is_known_by_its_links_and_reads_each_text_once(run, snomed):
    folder = run(terminology=snomed, linker=(linker := FirstMentions(snomed, 9)))
    assert len(linker.seen) == len(set(linker.seen)) > 0
    run(terminology=snomed, linker=FirstMentions(snomed, 10))
    with pytest.raises(BiomtdnnError, match="the linker's links was"):
        run(terminology=snomed, linker=FirstMentions(snomed, 0))

    results = json.loads((folder / "results.json").read_text())
    del results["settings"]["the linker's links"]  # as the first release wrote it
    (folder / "results.json").write_text(json.dumps(results))
    run(terminology=snomed, linker=FirstMentions(snomed, 0))


def test_a_deleted_model_is_made_again_by_the_same_run_only(run):
    folder = run()
    expected = weights(folder)
    shutil.rmtree(folder / "model")
    with pytest.raises(BiomtdnnError, match="epochs was 2 and is now 1"):
        run(epochs=1)
    assert {path.name for path in folder.iterdir()} <= {"results.json", "rerun.yaml", SEEN_ROWS, ".lock"}
    torch.testing.assert_close(weights(run()), expected, atol=0, rtol=0)


def test_a_deleted_ensemble_is_made_again_and_its_members_are_checked(run, tiny_tasks, tmp_path):
    members = [str(run(f"seed-{seed}", seed=seed, epochs=1)) for seed in (1, 2)]
    command = ["ensemble", *members, "--task", tiny_tasks["nli"], "--output", str(tmp_path / "both")]
    model = tmp_path / "both/model"
    assert main(command) == 0
    shutil.rmtree(model)
    assert main(command) == 0
    assert biomtdnn.load(model).tasks.keys() == {"nli"}
    shutil.rmtree(model / "members/2")
    shutil.copytree(model / "members/1", model / "members/2")
    with pytest.raises(BiomtdnnError, match=r"members.2.biomtdnn\.json is damaged"):
        biomtdnn.load(model)


def test_only_a_new_version_of_the_rules_excuses_other_inputs(caplog):
    stored = {"seed": 1, "word pieces": "a", "glossary and ranges": "b"}
    current = {"seed": 1, "word pieces": "c", "glossary and ranges": "d", "text rules": "e"}
    with pytest.raises(BiomtdnnError, match="word pieces was"):
        require_same(stored, current | {"rules version": 1}, "It")
    with pytest.raises(BiomtdnnError, match=r"differs: seed was 1 and is now 2\. Set"):
        require_same(stored, current | {"rules version": 2, "seed": 2}, "It")
    assert not caplog.text
    require_same(stored, current | {"rules version": 2}, "It")
    assert "rules of another release" in caplog.text


def test_advice_to_name_another_output_is_apart_from_the_problem(run, tmp_path):
    foreign = tmp_path / "foreign"
    (foreign / "model").mkdir(parents=True)
    (foreign / "model" / "weights.bin").touch()
    run(epochs=0)
    for folder in ("run", "foreign"):
        with pytest.raises(BiomtdnnError) as refusal:
            run(folder, epochs=1)
        assert "output=" in refusal.value.remedy and "output=" not in refusal.value.problem
