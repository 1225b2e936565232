"""The real checker in the package."""

import pytest

import biomtdnn
from biomtdnn.checking.config import checker_settings
from biomtdnn.experiments.plans import Plan
from biomtdnn.files.locations import SHIPPED_CHECKER, builtin_folder
from biomtdnn.models.encoders.hub import require_reachable
from biomtdnn.models.manifest import read_manifest
from biomtdnn.training.config_files import read_config


def test_it_is_whole_small_and_what_its_recipe_describes():
    manifest, [[config]] = read_manifest(SHIPPED_CHECKER), Plan.of(read_config("notes"), "notes").runs
    manifest.require_intact(SHIPPED_CHECKER)
    assert sum(file.stat().st_size for file in SHIPPED_CHECKER.rglob("*")) < 10_000_000
    assert (manifest.base.name, manifest.second_reader) == (config.encoder, config.second_reader)
    assert (manifest.adapter, checker_settings(manifest)) == (config.adapter, config.checker_settings)
    [[config]] = Plan.of(read_config("omissions"), "omissions").runs
    finder = read_manifest(SHIPPED_CHECKER / "omissions")
    assert (finder.base.name, finder.adapter) == (config.encoder, config.adapter)
    assert checker_settings(finder) == config.checker_settings


@pytest.mark.hub
def test_it_marks_an_invented_item_in_a_denial():
    manifest = read_manifest(SHIPPED_CHECKER)
    try:
        for name in (manifest.base.name, manifest.checker["sentence_encoder"]):
            require_reachable(name)
    except biomtdnn.BiomtdnnError as error:
        pytest.skip(str(error))
    transcript, note = (
        (builtin_folder("example") / f"{name}.txt").read_text() for name in ("transcript", "note")
    )
    model = biomtdnn.load("checker")
    review = model.review(transcript, note)
    assert any("numbness" in span.text for verdict in review.verdicts for span in verdict.spans)
    assert 0.5 < review.faithfulness < 1
    brief = model.review(transcript, note.splitlines()[0])
    assert brief.coverage < review.coverage and any(one.kind == "medication" for one in brief.omissions)
