"""Reads a recipe into the configs of its multi-task stage and its clinical runs."""

import logging
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from biomtdnn.data.loading import MissingData
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.sharing import Workers
from biomtdnn.settings import Settings, suggestion
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import flatten, merge, parse_value, resolve_stages, with_dotted_keys
from biomtdnn.training.setup.task_data import read_tasks

log = logging.getLogger(__name__)

FIRST_STAGE = (
    "first_stage"  # a key of a recipe's sweep: whether a clinical run starts from the multi-task model
)

# In a recipe, any other training key goes to both stages.
_CLINICAL_KEYS = {
    *("tasks", "locations", "class_weights", "task_weights", "target_weights"),  # the data
    *("target", "overlap", "task_balance", "train_rows", "teacher", "teacher_weight"),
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


class _StageChoices(Settings):
    first_stage: list[bool]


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
    if FIRST_STAGE in grid:
        grid[FIRST_STAGE] = _StageChoices.parse(
            {FIRST_STAGE: grid[FIRST_STAGE]}, f"{origin}: sweep"
        ).first_stage
    if not any(grid.get(FIRST_STAGE, [True])):
        chosen = {"init_from": None} | chosen
    recipe = recipe.model_copy(update={"sweep": grid})
    if recipe.pretrain is None or "init_from" in chosen:  # the user has said what fine-tuning starts from
        finetune["init_from"] = chosen.get("init_from")
        if not finetune["init_from"]:
            finetune["encoder"] = finetune.get("encoder") or pretrain.get("encoder")
        grid.pop(FIRST_STAGE, None)
        return recipe.model_copy(update={"pretrain": None, "finetune": finetune, "sweep": grid})
    if not pretrain.get("tasks"):
        remedy = "To leave that stage out, set init_from=null."
        raise BiomtdnnError(f"{origin}: pretrain.tasks names no task for the multi-task stage.", remedy)
    finetune["init_from"] = str(Path(str(pretrain["output"])) / "model")
    return recipe.model_copy(update={"pretrain": pretrain, "finetune": finetune})


def without_unavailable_stage(recipe: Recipe) -> Recipe:
    """Narrow a sweep that tries runs with and without the first stage, if that stage's data cannot be had."""
    if not recipe.pretrain or all(recipe.sweep.get(FIRST_STAGE, [True])):
        return recipe
    Workers()  # connect now: a download may outlast the wait for a process to join
    try:
        read_tasks(TrainConfig.parse(recipe.pretrain, "pretrain"))
    except MissingData as error:
        log.warning("The sweep leaves out the multi-task stage, which lacks its data. %s", error)
        return recipe.model_copy(update={"sweep": recipe.sweep | {FIRST_STAGE: [False]}})
    return recipe


def _stage(own: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    keys = {key: value for key, value in own.items() if key != "base"}
    return merge(merge(own.get("base") or {}, shared), keys)


def clinical_runs(
    recipe: Recipe, folder: Path, with_knowledge: str, point: dict[str, Any]
) -> list[TrainConfig]:
    """List two configs for each seed at a point of the grid: the run with knowledge, and the one without."""
    values = with_dotted_keys(recipe.finetune, point) | {"output": str(folder)}
    if not values.pop(FIRST_STAGE, True) and (stage := recipe.pretrain):  # start where that stage does
        values |= {
            "init_from": stage.get("init_from"),
            "encoder": values.get("encoder") or stage.get("encoder"),
        }
    first = TrainConfig.parse(values, "finetune")
    variants: dict[str, str | None] = {with_knowledge: first.terminology} if first.terminology else {}
    if recipe.control or not variants:
        variants["no-knowledge"] = None
    return [
        first.model_copy(update={"seed": n, "terminology": terms, "output": str(folder / name / f"seed-{n}")})
        for n in range(first.seed, first.seed + recipe.seeds)
        for name, terms in variants.items()
    ]
