"""Make the tiny files that a release leaves with its users, and record what the release answered with them.

Run it with the release's own code, from an empty folder: PYTHONPATH=RELEASE python make_files.py
The files in `format-1` were made by commit 4d7e392. They are never made again: a later format gets a folder
of its own. All text is invented, and all weights start from random ones.
"""

import dataclasses
import json
import os
import shutil
import signal
from pathlib import Path

import torch
import transformers

import biomtdnn
from biomtdnn.cli.main import main
from tests.knowledge.invented import write_rf2_zip
from tests.tiny import TEXT_PAIRS, write_tasks, write_vectors

PAIRS = [*TEXT_PAIRS[:6], ("On Eliquis, Na 118. Has zq and HTN.", "She takes a blood thinner.")]
NLI = {"tasks": ["inputs/nli.yaml"], "epochs": 2, "batch_size": 8, "learning_rate": 0.01, "precision": "fp32"}
ALL_TYPES = [f"inputs/{name}.yaml" for name in ("nli", "topic", "likeness", "relevance")]
BERT = NLI | {"init_from": None, "encoder": "inputs/bert", "terminology": None}
LINKED = {"terminology": "terminology"}
WORDS = NLI | {"word_vectors": "inputs/vectors.txt", "hidden_size": 4}
BRANCH = BERT | LINKED | {"knowledge": {"width": 4, "shorthand": "inputs/ward.txt"}, "pair_head": "san"}
FACTS = BERT | LINKED | {"encoder": "inputs/deberta", "knowledge": {"method": "facts"}}
RUNS = {
    "multi-task": ("finetune-open", BERT | {"tasks": ALL_TYPES}),
    "branch": ("finetune-open", BRANCH),
    "facts": ("finetune-open", FACTS),
    "features": ("features", {"tasks": NLI["tasks"], "encoder": "inputs/bert"}),
    "bicnn-mi": ("bicnn-mi", WORDS | {"init_from": None}),
    "infersent-paths": ("infersent-knowledge", WORDS | LINKED),
    "esim-on-word-pieces": ("esim", NLI | {"encoder": "inputs/bert", "hidden_size": 4}),
    "esim-definitions": ("esim-definitions", WORDS | LINKED),
}
UNFINISHED = {
    "branch": ("finetune-open", BRANCH | {"tasks": ALL_TYPES, "optimizer": "adamax", "learning_rate": 0.002}),
    "facts": ("finetune-open", FACTS | {"learning_rate": 0.002}),
    "infersent-paths": RUNS["infersent-paths"],
}


def write_encoder(folder, model_type, **settings):
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *".,()", *letters, *(f"##{c}" for c in letters)]
    pieces += ["the", "patient", "has", "no", "fever", "cough", "pneumonia", "lung", "disease", "diarrhea"]
    tokenizer = transformers.BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)})
    sizes = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
    config = transformers.AutoConfig.for_model(
        model_type,
        vocab_size=len(pieces),
        max_position_embeddings=128,
        initializer_range=0.5,
        **sizes,
        **settings,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def answers(folder):
    model = biomtdnn.load(folder)
    inputs = {task: [first for first, _ in PAIRS] if task == "topic" else PAIRS for task in model.tasks}
    return {
        task: {"inputs": rows, "predictions": list(map(dataclasses.asdict, model.predict(rows, task)))}
        for task, rows in inputs.items()
    }


def stop_in_the_second_epoch(config, settings, output):
    from biomtdnn.training.updates import Updater

    update = Updater.update

    def interrupted(self, step, *rest):
        if step == self.schedule.steps_per_epoch + 1:
            os.kill(os.getpid(), signal.SIGTERM)
        return update(self, step, *rest)

    Updater.update = interrupted
    try:
        biomtdnn.train(config, **settings, output=output)
    except KeyboardInterrupt:
        Updater.update = update


def make():
    inputs = Path("inputs")
    inputs.mkdir()
    write_tasks(inputs)
    write_vectors(inputs / "vectors.txt", dimension=4)
    (inputs / "ward.txt").write_text("zq = pneumonia\n")
    write_encoder(inputs / "bert", "bert")
    relative = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "share_att_key": True}
    relative |= {"position_buckets": 16, "position_biased_input": False, "norm_rel_ebd": "layer_norm"}
    write_encoder(inputs / "deberta", "deberta-v2", **relative)
    release = write_rf2_zip(Path())
    terminology = biomtdnn.build_terminology(release, "terminology")
    release.unlink()

    for name, (config, settings) in RUNS.items():
        biomtdnn.train(config, **settings, output=f"runs/{name}")
    main(["ensemble", "runs/branch", "runs/features", "--task=inputs/nli.yaml", "--output=runs/ensemble"])
    main(["export", "runs/branch/model", "exports/branch", "--format=onnx"])
    main(["export", "runs/facts/model", "exports/facts-int8", "--format=onnx", "--int8"])
    main(["leaderboard", "runs"])
    for page in Path("runs").glob("leaderboard.*"):
        if page.suffix != ".json":
            page.unlink()

    resumed = {}
    for name, (config, settings) in UNFINISHED.items():
        stop_in_the_second_epoch(config, settings, f"unfinished/{name}")
        shutil.copytree(f"unfinished/{name}", "resumed")
        history = biomtdnn.train(config, **settings, output="resumed")["history"]
        resumed[name] = {"config": config, "settings": settings, "history": history}
        resumed[name]["answers"] = answers("resumed/model")
        shutil.rmtree("resumed")

    ids, text = [concept.id for concept in terminology.concepts()], "No fever. Has pneumonia and SOB."
    [mentions] = biomtdnn.open_linker(terminology).link([text])
    expected = {
        "answers": {
            str(f): answers(f) for f in sorted([*Path().glob("runs/*/model"), *Path().glob("exports/*")])
        },
        "runs": {name: {"config": config, "settings": keys} for name, (config, keys) in RUNS.items()},
        "resumed": resumed,
        "terminology": {
            "fingerprint": terminology.fingerprint,
            "concepts": [dataclasses.asdict(concept) for concept in terminology.concepts()],
            "distances": terminology.distance_matrix(ids, ids).tolist(),
            "text": text,
            "mentions": [dataclasses.asdict(mention) for mention in mentions],
        },
    }
    Path("expected.json").write_text(json.dumps(expected) + "\n")

    # A model records its terminology's absolute path, which would mean nothing in another clone.
    for manifest in Path().rglob("biomtdnn.json"):
        manifest.write_text(manifest.read_text().replace(f"{Path.cwd()}/", ""))
    for lock in Path().rglob(".lock"):
        lock.unlink()


if __name__ == "__main__":
    make()
