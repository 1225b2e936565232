"""Says what is left of a study, and estimates its time for `--dry-run`."""

from collections import Counter
from collections.abc import Iterator

from biomtdnn.experiments.ablation.jobs import Job
from biomtdnn.experiments.ablation.runner import StudyRunner
from biomtdnn.experiments.ablation.study_run import SharedLinks, StageRun
from biomtdnn.experiments.dry_runs import cost_key, duration
from biomtdnn.training.trial import RunCost, estimate


def study_costs(runner: StudyRunner) -> Iterator[str]:
    """Yield a line for each first stage and each arm, and one for the total. Nothing is written."""
    pending, links = runner.pending, SharedLinks()
    estimates: dict[str, RunCost | None] = {}
    seconds = Counter[Job]()  # by job, since arms may share one

    def line(name: str, jobs: list[Job]) -> str:
        if not jobs:
            return f"{name}: finished already."
        setup = jobs[0].setup
        jobs[0].folder.require_usable()
        # The head of a first stage that has not run yet cannot be inherited, and costs nothing.
        config = setup.config.model_copy(update={"inherit_head": "auto"} if jobs[0].first else {})
        if (key := cost_key(config)) not in estimates:
            estimates[key] = estimate(StageRun(config, setup.tasks, links))
        if (cost := estimates[key]) is None:
            return f"{name}: {_runs(len(jobs))} with no updates, which cannot be timed."
        seconds.update(dict.fromkeys(set(jobs) - seconds.keys(), round(cost.seconds)))
        return f"{name}: {_runs(len(jobs))} of {cost.updates:,} updates, about {duration(cost.seconds)} each."

    needed = {job.first for job in pending if job.first and not job.first.folder.is_complete}
    stages: dict[str, list[Job]] = {}
    for stage in dict.fromkeys(job.first for job in runner.jobs.in_order() if job.first):
        stages.setdefault(stage.setup.config.model_dump_json(), []).append(stage)
    for seeds in stages.values():
        yield line(f"First stage on {seeds[0].title}", [stage for stage in seeds if stage in needed])
    for name, jobs in runner.jobs.of_arm.items():
        yield line(name, [job for job in jobs if job in pending])
    yield from runner.design.notes
    costs = [cost for cost in estimates.values() if cost]
    memory = f", with at most {max(cost.megabytes for cost in costs) / 1000:.1f} GB" if costs else ""
    yield (
        f"All checks passed. {_runs(len(pending))} and {_runs(len(needed))} of first stages would take about "
        f"{duration(seconds.total())}{memory}. No run was saved."
    )


def _runs(count: int) -> str:
    return f"{count:,} run{'' if count == 1 else 's'}"
