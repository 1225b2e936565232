"""Train one model on four types of task together, and one on each alone, and print their test scores."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import biomtdnn
from benchmarks.corpora.bc5cdr import SPLITS, read_pubtator, split_path
from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.locations import data_folder
from biomtdnn.files.storage import write_text
from biomtdnn.knowledge.readers.mesh import read_mesh
from biomtdnn.reports.leaderboard.tables import markdown_table

# MeSH's branches of disease, by the start of their tree numbers.
BRANCHES = {
    "C04": "neoplasm",
    "C06": "digestive",
    "C10": "nervous",
    "C12": "urogenital",
    "C14": "cardiovascular",
}
SETTINGS: dict[str, Any] = {
    "encoder": "sentence-transformers/all-MiniLM-L6-v2",
    "init_from": None,
    "terminology": None,
}
SETTINGS |= {"max_length": 128, "learning_rate": 1.5e-4, "batch_size": 8, "epochs": 2}


def write_title_task(data: Path, folder: Path) -> Path:
    """Label each BC5CDR text's first sentence, mostly its title, with the branches of the text's diseases."""
    mesh = read_mesh(SourceFile(data / "terminology/mesh/desc2024-rebuilt.xml.gz")).concepts
    branches = {id.removeprefix("MESH:"): {tree[:3] for tree in one.categories} for id, one in mesh.items()}
    for split in SPLITS:
        texts, mentions = read_pubtator(split_path(data, split))
        found: list[set[str]] = [set() for _ in texts]
        for index, _, _, ids in mentions:
            found[index].update(*(branches.get(id, ()) for id in ids.split("|")))
        rows = (
            {
                "text": text.partition(". ")[0],
                "labels": [name for tree, name in BRANCHES.items() if tree in own],
            }
            for text, own in zip(texts, found, strict=True)
        )
        write_text(folder / f"{split}.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    task = {"type": "multilabel", "labels": [*BRANCHES.values()], "splits": {s: f"{s}.jsonl" for s in SPLITS}}
    write_text(folder / "title-branches.yaml", json.dumps(task))
    return folder / "title-branches.yaml"


def compare(runs: Path, output: Path) -> None:
    if (data := data_folder(None)) is None:
        raise BiomtdnnError("Set BIOMTDNN_DATA to the folder of the public data sets.")
    tasks = ["check-covid", "bc5cdr", "mts-sections", str(write_title_task(data, runs / "data"))]
    mixed = biomtdnn.train("finetune-open", tasks=tasks, output=runs / "together", **SETTINGS)["tasks"]
    scores = {}
    for task, (name, together) in zip(tasks, mixed.items(), strict=True):
        alone = biomtdnn.train("finetune-open", tasks=[task], output=runs / name, **SETTINGS)["tasks"][name]
        scores[name] = {"metric": alone["metric"], "examples": alone["splits"]["test"]["examples"]} | {
            how: record["splits"]["test"]["metrics"][record["metric"]]
            for how, record in (("alone", alone), ("together", together))
        }
    write_text(output, json.dumps({"format": 1, "settings": SETTINGS, "test": scores}, indent=1) + "\n")
    rows = [
        [name, one["metric"], *(f"{100 * one[how]:.1f}" for how in ("alone", "together"))]
        for name, one in scores.items()
    ]
    print(markdown_table(["Task", "Metric", "Alone", "Together"], rows))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=Path, default=Path("runs/task-mix"))
    parser.add_argument("--output", type=Path, default=Path("runs/task-mix.json"))
    arguments = parser.parse_args()
    return guarded(lambda: compare(arguments.runs, arguments.output))


if __name__ == "__main__":
    sys.exit(main())
