"""Train the checker's adapter with and without each of its parts, and score each on the dev claims.

python -m benchmarks.accuracy.real_errors.ablation [KEY=VALUE ...] > results/real-errors/ablation.jsonl

With no KEY=VALUE, it reuses the rows that `make notes` encoded. The comparisons in code are left
out, so that only the trained part is measured.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from biomtdnn.checking.readers.further_heads import error_log_odds
from biomtdnn.checking.readers.reader import EVIDENCE, KIND, SEVERITY, WRONG_WORDS
from biomtdnn.cli.main import guarded
from biomtdnn.features.ragged import Ragged
from biomtdnn.inference.scoring import Answers
from biomtdnn.models.kinds import KINDS
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import merge, parse_overrides, read_config
from biomtdnn.training.loop.updates import Updater
from biomtdnn.training.run import Run
from biomtdnn.training.setup.frozen_states import with_frozen_states
from biomtdnn.training.setup.task_data import TaskData, prepare_task, read_tasks

TEACHER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
_EPOCHS = 2  # half of the recipe's, to spare a CPU's time
_FLAGGED = 0.1  # of the faithful claims, at the threshold where errors are counted


class Arm(NamedTuple):
    """What one training run leaves out."""

    rows: tuple[str, ...] = ("unlabelled",)  # by the start of their ids
    targets: tuple[str, ...] = ()
    seed: int = 1


ARMS = {
    "the checker": Arm(),
    "without real errors": Arm(rows=("unlabelled", "real")),
    "with a teacher": Arm(rows=()),
    "without wrong words": Arm(targets=(WRONG_WORDS,)),
    "without evidence": Arm(targets=(EVIDENCE,)),
    "without kind": Arm(targets=(KIND,)),
    "without severity": Arm(targets=(SEVERITY,)),
    "the checker, another seed": Arm(seed=2),
    "without any further head": Arm(targets=(WRONG_WORDS, EVIDENCE, KIND, SEVERITY)),
}


def taught_config(changes: dict[str, Any]) -> TrainConfig:
    values = read_config("finetune-notes") | {"teacher": TEACHER, "epochs": _EPOCHS, "omissions": None}
    return TrainConfig.parse(merge(values, changes), "finetune-notes")


def thinned(task: TaskData, every: int) -> TaskData:
    assert task.unlabelled
    splits = (task.splits["train"], task.unlabelled)
    train, unlabelled = (replace(one, examples=one.examples[::every]) for one in splits)
    return replace(prepare_task(task.spec, task.splits | {"train": train}), unlabelled=unlabelled)


def measure(config: TrainConfig, tasks: list[TaskData]) -> Iterator[dict[str, Any]]:
    run = Run(config, tasks)
    run.tasks = [task] = [run.taught(one) for one in tasks]
    system, read = run.prepare()
    splits: Any = with_frozen_states(system, read, config.keep_states, run.processes)[task.spec.name]
    for name, arm in ARMS.items():
        own = config.model_copy(update={"seed": arm.seed})
        targets = {key: one for key, one in task.spec.targets.items() if key not in arm.targets}
        rows = np.flatnonzero([not one.id.startswith(arm.rows) for one in task.splits["train"].examples])
        spec, units = task.spec.model_copy(update={"targets": targets}), Ragged.of(rows, [1] * len(rows))
        torch.manual_seed(arm.seed)
        model = KINDS[own.model].build(own, [spec], run.method, None).model
        updater = Updater(
            model, [replace(task, spec=spec, units=units)], {spec.name: splits}, own, run.processes
        )
        for step, (_, batch) in enumerate(updater.schedule.updates(0, updater.schedule.steps)):
            updater.update(step, updater.tasks[0], batch)
        yield {"arm": name, "encoder": config.encoder, "rows": len(rows)} | _figures(
            task, updater.scores(spec.name, "dev"), config.checker_settings.word_weight
        )


def _figures(task: TaskData, answers: Answers, word_weight: float) -> dict[str, float]:
    dev, words = task.splits["dev"].examples, answers.targets.get(WRONG_WORDS, [None] * len(answers.scores))
    gold, supported = task.spec.task_type.reader.targets(dev), task.spec.labels.index("entailment")
    pairs = zip(np.exp(answers.scores[:, supported]).tolist(), words, strict=True)
    odds = np.array([error_log_odds(support, own, word_weight) for support, own in pairs])
    is_real, is_error = np.array([one.id.startswith("real") for one in dev]), gold != supported
    threshold = np.quantile(odds[is_real & ~is_error], 1 - _FLAGGED)
    shares = {
        "real auroc": roc_auc_score(is_error[is_real], odds[is_real]),
        "real caught": np.mean(odds[is_real & is_error] > threshold),
        "planted auroc": roc_auc_score(is_error[~is_real], odds[~is_real]),
    }
    return {name: round(100 * float(share), 1) for name, share in shares.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("overrides", metavar="KEY=VALUE", nargs="*", help="such as a smaller encoder")
    parser.add_argument("--every", type=int, default=1, help="train on only every so many rows")
    arguments = parser.parse_args()
    config = taught_config(parse_overrides(arguments.overrides))
    for record in measure(config, [thinned(task, arguments.every) for task in read_tasks(config)]):
        print(json.dumps(record), flush=True)


if __name__ == "__main__":
    sys.exit(guarded(main))
