"""This module makes the data, batches and encoders that biomtdnn and its peers are timed on."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.trainer_pt_utils import get_length_grouped_indices

from benchmarks import OPEN_MIX
from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import load_split
from biomtdnn.data.tasks import load_task
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.training.config import TrainConfig
from biomtdnn.training.config_files import read_config
from biomtdnn.training.loop.schedule import Schedule
from biomtdnn.training.setup.task_data import TaskData, prepare_task, read_tasks

BATCH_SIZE = 32
MAX_LENGTH = 256
MEDNLI_ROWS = 11_232
WORKLOADS = ("MedNLI-like", "Check-COVID", "multi-task")

ENCODERS = {
    "MiniLM": "sentence-transformers/all-MiniLM-L6-v2",
    "BERT-base": "google-bert/bert-base-uncased",
    "DeBERTa-v3": "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
}
_SHAPES: dict[str, dict[str, Any]] = {
    "MiniLM": {"model_type": "bert", "hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6},
    "BERT-base": {"model_type": "bert"},
    "DeBERTa-v3": {"model_type": "deberta-v2", "hidden_size": 768, "intermediate_size": 3072}
    | {"num_hidden_layers": 12, "num_attention_heads": 12, "position_buckets": 256, "share_att_key": True}
    | {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_biased_input": False}
    | {"norm_rel_ebd": "layer_norm"},
}

Batches = list[tuple[int, np.ndarray]]  # a task's index, and the indexes of its examples or ranking questions


def mednli_like(rows: int = MEDNLI_ROWS) -> list[Example]:
    """Cut pairs from the clinical sample's words, at MedNLI's published lengths.

    Premises average 20 words and reach 202; hypotheses average 5.8 and reach 20.
    """
    sample = load_split(load_task("clinical-sample"), "train").examples
    random = np.random.default_rng(0)

    def texts(source: list[str], mean: float, sigma: float, longest: int) -> list[str]:
        words = " ".join(dict.fromkeys(source)).split()
        lengths = random.lognormal(np.log(mean) - sigma**2 / 2, sigma, rows).round().clip(2, longest)
        starts = random.integers(len(words) - longest, size=rows)
        return [" ".join(words[start : start + int(n)]) for start, n in zip(starts, lengths, strict=True)]

    premises = texts([example.first for example in sample], 20, 0.7, 202)
    hypotheses = texts([example.second or "" for example in sample], 5.8, 0.35, 20)
    labels = ("entailment", "neutral", "contradiction")
    return [Example(str(i), premises[i], hypotheses[i], labels[i % 3]) for i in range(rows)]


def load_workload(name: str) -> tuple[TrainConfig, list[TaskData]]:
    values = {"output": "unused", "batch_size": BATCH_SIZE, "max_length": MAX_LENGTH, "evaluate_test": False}
    if name == "MedNLI-like":
        task = prepare_task(load_task("clinical-sample"), {"train": Split(mednli_like(), "generated", "")})
        return TrainConfig.parse(values | {"tasks": [task.spec.name]}, name), [task]
    base = {"tasks": ["check-covid"]} if name == "Check-COVID" else read_config(OPEN_MIX)
    config = TrainConfig.parse(base | values, name)
    return config, read_tasks(config)


def example_rows(task: TaskData, units: np.ndarray) -> np.ndarray:
    """Return the examples' rows for some training units. A ranking question is one unit of several rows."""
    return task.units.values[task.units.places(units)]


def sample_batches(
    config: TrainConfig, tasks: list[TaskData], tokenizer: Any, count: int, grouped: bool
) -> tuple[Batches, int, float]:
    """Choose `count` batches that span an epoch's sizes evenly, and put the largest first to warm up on.

    Grouping is done over the whole epoch, as the Trainer does it, so a short timing costs it nothing.
    Also return the real tokens of the timed batches, and what padding would multiply them by.
    """
    pieces = WordPieces(tokenizer, MAX_LENGTH)
    lengths = [pieces.encode(task.splits["train"].examples).ids.lengths() for task in tasks]
    epoch = Schedule({task.spec.name: len(task.units) for task in tasks}, config).epoch(0)
    if grouped:
        drawn, epoch = epoch, []
        for index, task in enumerate(tasks):
            units = np.concatenate([batch for owner, batch in drawn if owner == index])
            longest = [int(lengths[index][task.units[unit]].max()) for unit in units]
            order = get_length_grouped_indices(
                longest, BATCH_SIZE, generator=torch.Generator().manual_seed(0)
            )
            epoch += [(index, units[order[at : at + BATCH_SIZE]]) for at in range(0, len(order), BATCH_SIZE)]

    def token_counts(batch: tuple[int, np.ndarray]) -> np.ndarray:
        return lengths[batch[0]][example_rows(tasks[batch[0]], batch[1])]

    def padded_tokens(batch: tuple[int, np.ndarray]) -> int:
        return len(token_counts(batch)) * int(token_counts(batch).max())

    epoch.sort(key=padded_tokens)
    timed = [epoch[int((i + 0.5) * len(epoch) / count)] for i in np.random.default_rng(0).permutation(count)]
    real = sum(int(token_counts(batch).sum()) for batch in timed)
    padded = sum(map(padded_tokens, timed))
    # The first use of fresh memory is slow, and a long run pays for that only once.
    return [max(timed, key=padded_tokens), *timed], real, padded / real


def write_encoder(name: str, folder: Path, random: bool) -> None:
    """Save the encoder under a three-way head. A random one has the same shape and needs no download."""
    torch.manual_seed(0)
    if random:
        texts = [text for row in mednli_like(2000) for text in (row.first, row.second or "")]
        tokenizer = transformers.BertTokenizer().train_new_from_iterator(texts, 2000, show_progress=False)
        model = transformers.AutoModelForSequenceClassification.from_config(
            transformers.AutoConfig.for_model(num_labels=3, **_SHAPES[name]), trust_remote_code=False
        )
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODERS[name], trust_remote_code=False)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            ENCODERS[name], num_labels=3, dtype=torch.float32, trust_remote_code=False
        )
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
