"""Tries a series of runs for `--dry-run`, and says what the whole of it would take."""

from collections.abc import Iterator
from pathlib import Path

from biomtdnn.experiments.preflight import preflight
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.run_folder import RunFolder

# Runs that differ only in these take the same time and memory, so one is tried for all.
_COSTLESS = {"output", "seed", "name", "learning_rate", "warmup", "weight_decay", "decay", "clip"}


def dry_run(configs: list[TrainConfig]) -> Iterator[str]:
    """Yield a line for each run, and one for the total."""
    tasks = preflight(configs)

    from biomtdnn.training.run import Run
    from biomtdnn.training.trial import RunCost, estimate

    estimates: dict[str, RunCost | None] = {}
    unmade: dict[Path, TrainConfig] = {}
    seconds = 0.0
    for config, data in zip(configs, tasks, strict=True):
        folder = RunFolder(config.output)
        # A first stage that has not run yet leaves a model of the same shape as the one that it starts from.
        if earlier := unmade.get(Path(config.init_from or "").expanduser()):
            start = {"init_from": earlier.init_from, "encoder": earlier.encoder, "inherit_head": "auto"}
            config = config.model_copy(update=start)
        run = Run(config, data)
        if not earlier and folder.finished(run.identity):
            yield f"{config.output}: finished already."
            continue
        folder.require_usable()
        unmade[folder.model] = config
        key = cost_key(config)
        if key not in estimates:
            estimates[key] = estimate(run)
        if (found := estimates[key]) is None:
            yield f"{config.output}: it makes no updates, so it is not timed."
            continue
        seconds += found.seconds
        bound = "" if found.device == "cuda" or found is next(iter(estimates.values())) else "at most "
        yield (
            f"{config.output}: {found.updates:,} updates of {found.trained_weights:,} weights at "
            f"{found.tokens_per_second:,.0f} tokens/s, about {duration(found.seconds)}; "
            f"peak memory {bound}{found.megabytes / 1000:.1f} GB ({found.device})."
        )
    yield f"All checks passed. Training and scoring would take about {duration(seconds)}. No run was saved."


def cost_key(config: TrainConfig) -> str:
    return config.model_dump_json(exclude=_COSTLESS)


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
