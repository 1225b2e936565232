"""Reads a recipe into the configs of its multi-task stage and its clinical runs."""

import logging
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from biomtdnn.errors import BiomtdnnError
from biomtdnn.settings import Settings, suggestion
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import flatten, merge, parse_value, resolve_stages, with_dotted_keys

log = logging.getLogger(__name__)

# In a recipe, any other training key goes to both stages.
_CLINICAL_KEYS = {
    *("tasks", "locations", "class_weights", "task_weights", "target_weights"),  # the data
    *("target", "overlap", "train_rows", "teacher", "teacher_weight"),
    *("terminology", "accept_terminology", "knowledge"),
    *("slice_by", "slice_terminology"),
    *("inherit_head", "keep_heads"),
    *("name", "abstain_below", "second_reader", "omissions", "checker"),  # the finished model
}


def _as_grid(keys: Any) -> Any:
    """Take each swept key's values as a list, or as A,B,C from the command line. `null` drops the key."""
    if not isinstance(keys, dict):
        return keys or {}
    grid = {}
    for key, values in flatten(keys).items():
        if isinstance(values, str):
            grid[key] = [parse_value(key, value.strip()) for value in values.split(",")]
        elif values not in (None, []):
            grid[key] = values if isinstance(values, list) else [values]
    return grid


class Recipe(Settings):
    """A config of several runs: a multi-task stage, then a clinical stage over seeds and settings."""

    output: str
    pretrain: dict[str, Any] | None
    finetune: dict[str, Any]
    seeds: int = Field(1, gt=0)
    control: bool = True  # whether each run with knowledge gets a twin without
    sweep: Annotated[dict[str, list[Any]], BeforeValidator(_as_grid)] = Field(default_factory=dict)
    ensemble: bool = False
    examples: tuple[tuple[str, str], ...] = ()  # pairs to predict and print at the end
    next_command: str | None = None  # suggested at the end, with the model's path for MODEL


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
    pretrain.setdefault("target", None)
    finetune = _stage(recipe.finetune, shared)
    chosen = shared | recipe.finetune
    if "seed" in recipe.sweep:
        raise BiomtdnnError(f"{origin}: sweep.seed would choose a lucky seed. Use seeds= instead.")
    grid = {key: values for key, values in recipe.sweep.items() if key not in flatten(chosen)}
    for key in recipe.sweep.keys() - grid.keys():
        log.warning("%s is set to %s, so it is not swept.", key, flatten(chosen)[key])
    recipe = recipe.model_copy(update={"sweep": grid})
    if recipe.pretrain is None or "init_from" in chosen:  # the user has said what fine-tuning starts from
        finetune["init_from"] = chosen.get("init_from")
        if not finetune["init_from"]:
            finetune["encoder"] = finetune.get("encoder") or pretrain.get("encoder")
        return recipe.model_copy(update={"pretrain": None, "finetune": finetune})
    if not pretrain.get("tasks"):
        remedy = "To leave that stage out, set init_from=null."
        raise BiomtdnnError(f"{origin}: pretrain.tasks names no task for the multi-task stage.", remedy)
    finetune["init_from"] = str(Path(str(pretrain["output"])) / "model")
    return recipe.model_copy(update={"pretrain": pretrain, "finetune": finetune})


def _stage(own: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    keys = {key: value for key, value in own.items() if key != "base"}
    return merge(merge(own.get("base") or {}, shared), keys)


def clinical_runs(
    recipe: Recipe, folder: Path, with_knowledge: str, point: dict[str, Any]
) -> list[TrainConfig]:
    """List two configs for each seed at a point of the grid: the run with knowledge, and the one without."""
    first = TrainConfig.parse(with_dotted_keys(recipe.finetune, point) | {"output": str(folder)}, "finetune")
    variants: dict[str, str | None] = {with_knowledge: first.terminology} if first.terminology else {}
    if recipe.control or not variants:
        variants["no-knowledge"] = None
    return [
        first.model_copy(update={"seed": n, "terminology": terms, "output": str(folder / name / f"seed-{n}")})
        for n in range(first.seed, first.seed + recipe.seeds)
        for name, terms in variants.items()
    ]
