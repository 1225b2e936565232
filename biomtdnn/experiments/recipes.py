"""Runs a config: one run, or a recipe's multi-task stage and then its clinical runs."""

import json
import os
import re
from pathlib import Path
from typing import Any

from pydantic import Field

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.preflight import preflight
from biomtdnn.knowledge.concepts import Linker
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.settings import Settings, suggestion
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, read_config, resolve_stages

# In a recipe, any other training key goes to both stages.
_CLINICAL_KEYS = {
    "tasks",
    "locations",
    "terminology",
    "accept_terminology",
    "knowledge",
    "inherit_head",
    "name",
    "abstain_below",
    "second_reader",
}


class Recipe(Settings):
    output: str
    pretrain: dict[str, Any] | None
    finetune: dict[str, Any]
    seeds: int = Field(1, gt=0)
    control: bool = True  # whether each run with knowledge gets a twin without
    examples: tuple[tuple[str, str], ...] = ()


def train(config: str | Path, *, linker: Linker | None = None, **overrides: Any) -> dict[str, Any]:
    """Run a built-in config or a YAML file, as `biomtdnn train` does. Gives the content of results.json.

    From Python, `terminology` may also be an opened terminology or a networkx graph, and `linker` your own.
    """
    given = overrides.get("terminology")
    if not isinstance(given, str | os.PathLike | None):
        overrides["terminology"] = open_terminology(getattr(given, "folder", given)).folder
    values = merge(read_config(config), json.loads(json.dumps(overrides, default=_as_text)))
    if is_recipe(values):
        return run_recipe(parse_recipe(values, config), linker)
    return run_all([TrainConfig.parse(values, config)], linker)[0]


def _as_text(value: object) -> str:
    """Write a value that JSON cannot hold. A path of one word gets "./", lest it name a built-in task."""
    text = str(value)
    return f"./{text}" if isinstance(value, os.PathLike) and re.fullmatch(r"[\w-]+", text) else text


def is_recipe(values: dict[str, Any]) -> bool:
    return "finetune" in values


def parse_recipe(values: dict[str, Any], origin: str | Path) -> Recipe:
    """Lay the top-level training keys over each stage's config, and the stage's own keys over those."""
    keys = Recipe.model_fields.keys() | TrainConfig.model_fields.keys()
    for key in values.keys() - keys:
        raise BiomtdnnError(f"{origin}: unknown key '{key}'. {suggestion(str(key), keys)}")
    own = {key: value for key, value in resolve_stages(values).items() if key in Recipe.model_fields}
    shared = {key: value for key, value in values.items() if key not in own}
    recipe = Recipe.parse(own, origin)
    if "output" in recipe.finetune:
        raise BiomtdnnError(f"{origin}: finetune.output is not used. The clinical runs go under output.")
    general = {key: value for key, value in shared.items() if key not in _CLINICAL_KEYS}
    pretrain = _stage(recipe.pretrain or {}, general | {"output": str(Path(recipe.output) / "pretrain")})
    finetune = _stage(recipe.finetune, shared)
    chosen = shared | recipe.finetune
    if recipe.pretrain is None or "init_from" in chosen:  # the user has said what fine-tuning starts from
        finetune["init_from"] = chosen.get("init_from")
        if not finetune["init_from"]:
            finetune["encoder"] = finetune.get("encoder") or pretrain.get("encoder")
        return recipe.model_copy(update={"pretrain": None, "finetune": finetune})
    finetune["init_from"] = str(Path(str(pretrain["output"])) / "model")
    return recipe.model_copy(update={"pretrain": pretrain, "finetune": finetune})


def _stage(own: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    keys = {key: value for key, value in own.items() if key != "base"}
    return merge(merge(own.get("base") or {}, shared), keys)


def clinical_runs(recipe: Recipe, folder: Path, with_knowledge: str = "knowledge") -> list[TrainConfig]:
    """List two configs for each seed: the run with knowledge, and the one without."""
    first = TrainConfig.parse(recipe.finetune | {"output": str(folder)}, "finetune")
    variants: dict[str, str | None] = {with_knowledge: first.terminology} if first.terminology else {}
    if recipe.control or not variants:
        variants["no-knowledge"] = None
    return [
        first.model_copy(
            update={"seed": seed, "terminology": terms, "output": str(folder / name / f"seed-{seed}")}
        )
        for seed in range(first.seed, first.seed + recipe.seeds)
        for name, terms in variants.items()
    ]


def run_recipe(recipe: Recipe, linker: Linker | None = None) -> dict[str, Any]:
    """Run every stage, and return the results of the first clinical run, which is the one at OUTPUT."""
    own, *others = clinical_runs(recipe, Path(recipe.output))
    earlier = [] if recipe.pretrain is None else [TrainConfig.parse(recipe.pretrain, "pretrain")]
    return run_all([*earlier, own.model_copy(update={"output": recipe.output}), *others], linker)[
        len(earlier)
    ]


def run_all(configs: list[TrainConfig], linker: Linker | None = None) -> list[dict[str, Any]]:
    tasks = preflight(configs)

    from biomtdnn.training.run import Run  # imports torch, which takes seconds

    return [Run(config, data, linker).complete() for config, data in zip(configs, tasks, strict=True)]
