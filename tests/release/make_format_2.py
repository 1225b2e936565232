"""Make the tiny files that the second release leaves with its users, and record what it answered with them.

Run it with the release's own code, from an empty folder: PYTHONPATH=RELEASE python make_format_2.py
The files in `format-2` were made by commit ee21e7a, and are never made again. All text is invented, and all
weights start from random ones.
"""

import dataclasses
import json
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from unittest import mock

import torch
import transformers

import biomtdnn
from biomtdnn.cli.main import main
from tests.knowledge.invented import write_rf2_zip
from tests.release.make_files import BERT, BRANCH, FACTS, PAIRS, write_encoder
from tests.tiny import PAIRS as LABELLED_PAIRS
from tests.tiny import STOCK_LABELS, write_more_tasks, write_tasks

OWN_RULES = "[negated forward]\nnothing by way of\n[heading family]\nkindred\n"
CHECKER = FACTS | {
    "knowledge": {"method": "facts", "rules": "inputs/own-rules.txt", "shorthand": "inputs/ward.txt"},
    "second_reader": "inputs/reader",
    "learning_rate": 0.001,
    "calibrate": False,
}
LATER_TYPES = [f"inputs/{name}.yaml" for name in ("nli", "days", "cues", "terms", "questions")]
RUNS = {"checker": CHECKER, "branch": BRANCH, "later-types": BERT | {"tasks": LATER_TYPES}}
UNFINISHED = {"checker": CHECKER, "lora": BERT | {"lora": {"rank": 2}, "learning_rate": 0.002}}
NOTES = {
    "Has a cough. No fever.": ["The patient has a cough.", "The patient has a fever."],
    "Has zq. Nothing by way of diarrhea.": ["The patient has pneumonia.", "The patient has diarrhea."],
    "Takes Eliquis 5 mg.": ["The patient takes a blood thinner.", "The patient takes Eliquis 10 mg."],
    "KINDRED\nPneumonia": ["The patient has pneumonia."],
}
ENSEMBLE = ["ensemble", "runs/later-types", "inputs/reader", "--terminology=none", "--task=inputs/nli.yaml"]
REVIEW = ["review", "runs/checker/model", "inputs/summaries.jsonl", "--precision=fp32"]
ADAPT = ["adapt", "runs/checker/model", "inputs/corrections.jsonl", "epochs=1", "precision=fp32"]


def write_inputs(inputs):
    inputs.mkdir()
    write_tasks(inputs)
    write_more_tasks(inputs)
    for name in ("topic", "likeness", "relevance"):
        for path in inputs.glob(f"{name}*"):
            path.unlink()
    (inputs / "ward.txt").write_text("zq = pneumonia\n")
    (inputs / "own-rules.txt").write_text(OWN_RULES)
    write_encoder(inputs / "bert", "bert")
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 16}
    relative |= {"share_att_key": True, "position_biased_input": False, "norm_rel_ebd": "layer_norm"}
    write_encoder(inputs / "deberta", "deberta-v2", **relative)
    for seed, name in enumerate(("reader", "deberta")):
        write_classifier(inputs / name, inputs / "deberta", seed)

    rows = [{"note": note, "summary": " ".join(statements)} for note, statements in NOTES.items()]
    rows += [{"note": "", "summary": "Has a cough."}, {"note": "Has a cough.", "summary": "Coughs " * 70}]
    rows += [
        {"note": "Has a cough. No fever.", "summary": f"Has {one}."} for one in ("a cough", "a fever") * 2
    ]
    labels = ["unfaithful"] * 6 + ["faithful", "unfaithful"] * 2
    write_rows(
        inputs / "summaries.jsonl",
        [
            {"id": f"s{n}", **row, "label": label}
            for n, (row, label) in enumerate(zip(rows, labels, strict=True))
        ],
    )
    # The fields that the review page's "Download my verdicts" writes.
    write_rows(
        inputs / "corrections.jsonl",
        [
            {"id": f"{n + 1}-1", "premise": note, "hypothesis": text, "label": label}
            | {"note_id": f"s{n}", "note": note, "statement": text}
            for n, (note, text, label) in enumerate(LABELLED_PAIRS[:30])
        ],
    )


def write_classifier(folder, like, seed):
    """Write a stock model for inference, which leans to entailment so that some statements are supported."""
    config = transformers.AutoConfig.from_pretrained(like, id2label=dict(enumerate(STOCK_LABELS)))
    torch.manual_seed(seed)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    model.classifier.bias.data[STOCK_LABELS.index("ENTAILMENT")] = 2
    model.save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained(like).save_pretrained(folder)


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def answers(folder):
    model = biomtdnn.load(folder)
    one_text = ("days", "cues", "terms")
    inputs = {task: [first for first, _ in PAIRS] if task in one_text else PAIRS for task in model.tasks}
    return {
        task: {"inputs": rows, "predictions": list(map(dataclasses.asdict, model.predict(rows, task)))}
        for task, rows in inputs.items()
    }


def verdicts(**options):
    model = biomtdnn.load("runs/checker/model", **options)
    return {note: list(map(dataclasses.asdict, model.verify(note, NOTES[note]))) for note in NOTES}


def stop_in_the_second_epoch(settings, output):
    from biomtdnn.training.loop.updates import Updater

    update = Updater.update

    def interrupted(self, step, *rest):
        if step == 6:  # an epoch has five
            signal.raise_signal(signal.SIGTERM)
        return update(self, step, *rest)

    with mock.patch.object(Updater, "update", interrupted), suppress(KeyboardInterrupt):
        biomtdnn.train("finetune-open", **settings, output=output)


def stop_after_the_first_rows(output):
    from biomtdnn.inference.review.journal import Journal

    add = Journal.add

    def interrupted(*arguments):
        add(*arguments)
        raise KeyboardInterrupt

    with mock.patch.object(Journal, "add", interrupted):
        assert main([*REVIEW, f"--output={output}"]) == 130


def make():
    write_inputs(Path("inputs"))
    release = write_rf2_zip(Path())
    biomtdnn.build_terminology(release, "terminology")
    release.unlink()

    for name, settings in RUNS.items():
        biomtdnn.train("finetune-open", **settings, output=f"runs/{name}")
    for command in (
        [*ENSEMBLE, "--output=runs/ensemble"],
        ["export", "runs/checker/model", "exports/checker", "--format=onnx"],
        [*REVIEW, "--output=review"],
        [*ADAPT, "--output=runs/adapted"],
    ):
        assert main(command) == 0
    stop_after_the_first_rows("unfinished/review")
    for page in Path().rglob("*.html"):  # no program reads them
        page.unlink()

    resumed = {}
    for name, settings in UNFINISHED.items():
        stop_in_the_second_epoch(settings, f"unfinished/{name}")
        shutil.copytree(f"unfinished/{name}", "resumed")
        history = biomtdnn.train("finetune-open", **settings, output="resumed")["history"]
        resumed[name] = {"settings": settings, "history": history, "answers": answers("resumed/model")}
        shutil.rmtree("resumed")

    models = sorted([*Path().glob("runs/*/model"), *Path().glob("exports/*")])
    expected = {
        "answers": {str(folder): answers(folder) for folder in models},
        "verdicts": {"both readers": verdicts(), "first reader": verdicts(second_reader="none")},
        "runs": RUNS,
        "resumed": resumed,
        "commands": {"review": REVIEW, "adapt": ADAPT},
    }
    Path("expected.json").write_text(json.dumps(expected) + "\n")

    # A model records its terminology's absolute path, which would mean nothing in another clone.
    for manifest in Path().rglob("biomtdnn.json"):
        manifest.write_text(manifest.read_text().replace(f"{Path.cwd()}/", ""))
    for lock in Path().rglob(".lock"):
        lock.unlink()


if __name__ == "__main__":
    make()
