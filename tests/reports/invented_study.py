"""A study's folder whose answers a test chooses. Its task has files, a site column and linked concepts."""

import json

import numpy as np

from biomtdnn.data.loading import fingerprint, load_split
from biomtdnn.data.tasks import load_task
from biomtdnn.experiments.ablation.record import Arm, ArmRun, Contrast, DevChoice, Study, StudyTarget
from tests.reports.invented import LABELS

SIZE = 240
GOLD = np.random.default_rng(0).integers(3, size=SIZE)
IDS = [f"<b>{row}</b>" for row in range(SIZE)]
SITES = np.array(["<i>north</i>", "south"])[np.arange(SIZE) % 2]
IS_RELATED = np.arange(SIZE) % 3 == 0
NAMED = '<script>alert("x")</script> | *mine*'


def answers(chance, seed):
    """Be right on each example with this chance."""
    is_right = np.random.default_rng(seed).random(SIZE) < chance
    return np.where(is_right, GOLD, (GOLD + 1) % 3)


def write_task(folder):
    rows = [
        {
            "id": IDS[row],
            "premise": f"Zebra {row} has bacterial pneumonia.",
            "hypothesis": "She has a lung disease." if IS_RELATED[row] else "She is here.",
            "label": LABELS[GOLD[row]],
            "site": SITES[row],
        }
        for row in range(SIZE)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    splits = dict.fromkeys(("dev", "test"), "rows.jsonl")
    spec = {"type": "pair", "labels": LABELS, "columns": {"id": "id"}, "splits": splits}
    (folder / "nli.yaml").write_text(json.dumps(spec))
    return folder / "nli.yaml"


def write_study(folder, given, contrasts, terminology=None, splits=("dev", "test"), seeds=(1, 2, 3, 4, 5)):
    """`given` has each finished seed's answers, by (name, rows). A contrast is (kind, rows, arm, against).

    A seed's answers serve every split, unless they are a dict by split.
    """
    spec = load_task(task := write_task(folder / "data"))
    examples, arms = load_split(spec, "dev").examples, []
    for number, ((name, rows), by_seed) in enumerate(given.items()):
        runs = []
        for place, seed in enumerate(seeds):
            run, own = f"runs/nli/arm-{number}/seed-{seed}", by_seed[place] if place < len(by_seed) else None
            if own is not None:
                own_splits = own if isinstance(own, dict) else dict.fromkeys(splits, own)
                _write_run(folder / run, examples, own_splits, seed)
            status = "pending" if own is None else "finished"
            runs.append(ArmRun(seed=seed, folder=run, first_stage=None, status=status, dev=None))
        about = {"knowledge": "facts" if "facts" in name else None, "shuffled": "shuffled" in name}
        about |= {"target": "nli", "rows": rows, "tasks": (), "settings": {}, "encoder": "tiny"}
        arms.append(Arm(id=f"nli/{rows}/{name}", name=name, runs=runs, **about))
    where = {"task": str(task), "data": None, "location": None, "terminology": terminology}
    kind = {"type": "pair", "metric": "accuracy", "labels": LABELS}
    Study(
        biomtdnn="0",
        config=str(folder / "study.yaml"),
        seeds=seeds,
        one_first_stage=False,
        notes=(),
        targets=[StudyTarget(name="nli", rows=1000, splits=splits, slice_by=["site"], **kind, **where)],
        arms=arms,
        contrasts=[_contrast(*one) for one in contrasts],
        choices=[
            DevChoice(
                target="nli", rows=arms[0].rows, arm=arms[0].id, dev=0, seeds=seeds, config="best-nli.yaml"
            )
        ],
    ).write(folder)
    return folder


def _contrast(kind, rows, arm, against):
    ids = {"arm": f"nli/{rows}/{arm}", "against": f"nli/{rows}/{against}"}
    task = arm.removeprefix("with ") if kind == "task" else None
    return Contrast(kind=kind, question=f"Does {arm} help?", target="nli", rows=rows, task=task, **ids)


def _write_run(folder, examples, by_split, seed):
    (folder / "predictions").mkdir(parents=True)
    for split, own in by_split.items():
        lines = [
            {"id": one.id, "gold": one.label, "answer": LABELS[n]}
            for one, n in zip(examples, own, strict=True)
        ]
        (folder / f"predictions/{split}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    record = {
        "metric": "accuracy",
        "splits": {name: _scored(examples, own) for name, own in by_split.items()},
    }
    history = [{"loss": {"nli": 1 / epoch}, "dev": {"nli": {"accuracy": epoch / 4}}} for epoch in (1, 2)]
    about = {"system": "", "encoder": "tiny", "terminology": None, "experiment": "", "settings": {}}
    results = {"format": 1, "seed": seed, "tasks": {"nli": record}, "history": history, "best_epoch": 2}
    (folder / "results.json").write_text(json.dumps(results | about))


def _scored(examples, own):
    columns = {"gold": " ".join(map(str, GOLD)), "answers": " ".join(map(str, own))}
    outcomes = columns | {"right": "".join(map(str, (own == GOLD).astype(int)))}
    about = {"source": "rows.jsonl", "fingerprint": fingerprint(examples), "examples": SIZE}
    return about | {"metrics": {"accuracy": np.mean(own == GOLD)}, "outcomes": outcomes}
