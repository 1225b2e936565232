"""Finds the rows of the target's dev and test splits that another task trains on, now or in a past stage."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import xxhash
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from biomtdnn.data.audit import folded
from biomtdnn.data.examples import Example, Examples, Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import replacing

log = logging.getLogger(__name__)

SEEN_ROWS = "seen-rows-1.safetensors"  # beside a run's model; the number is the format's

SeenRows = dict[str, np.ndarray]  # the hashes of the rows behind a model's weights, by task


def row_hashes(examples: Examples) -> np.ndarray:
    """Hash each row's texts. Case, spacing, the label and the order of a pair's sides do not count."""
    return np.fromiter(map(_hash, examples), np.uint64, len(examples))


def _hash(example: Example) -> int:
    texts = sorted(folded(text) for text in (example.first, example.second) if text)
    return xxhash.xxh3_64_intdigest("\n".join(texts).encode(errors="surrogatepass"))


class HeldOut:
    """The rows on which a target task is scored."""

    def __init__(self, target: str, splits: Mapping[str, Split], keep: bool) -> None:
        """With `keep`, an overlap is only reported."""
        self._target, self._keep = target, keep
        self._hashes = {name: row_hashes(split.examples) for name, split in splits.items()}

    def removed_from(self, task: str, train: Split) -> Split:
        """Give another task's training split, without the rows on which the target is scored."""
        own = row_hashes(train.examples)
        if not (found := self._describe(task, own)):
            return train
        if self._keep:
            log.warning("%s, so those scores are too high.", found)
            return train
        shared = np.isin(own, np.concatenate(list(self._hashes.values())))
        if shared.all():
            raise BiomtdnnError(f"{found}, and nothing else.", f"Leave {task} out, or set overlap=keep.")
        log.warning("%s. %s trains without them: %d of its rows are left out.", found, task, shared.sum())
        kept = [example for example, is_shared in zip(train.examples, shared, strict=True) if not is_shared]
        skipped = train.skipped + int(shared.sum())
        return replace(train, examples=kept, fingerprint=fingerprint(kept), skipped=skipped)

    def require_unseen(self, seen: SeenRows) -> None:
        """Refuse to start from weights that another task has trained on the target's scored rows."""
        for task, hashes in seen.items():
            if task != self._target and (found := self._describe(f"{task}, in an earlier stage,", hashes)):
                if not self._keep:
                    remedy = "Train that stage without them, or set overlap=keep to go on."
                    raise BiomtdnnError(f"{found}, so those scores would be too high.", remedy)
                log.warning("%s, so those scores are too high.", found)

    def _describe(self, task: str, hashes: np.ndarray) -> str | None:
        counts = {name: (np.isin(own, hashes).sum(), len(own)) for name, own in self._hashes.items()}
        parts = [f"{n:,} of the {size:,} {name} rows" for name, (n, size) in counts.items() if n]
        return f"The training data of {task} holds {' and '.join(parts)} of {self._target}" if parts else None


def joined(earlier: SeenRows, trained: Mapping[str, Examples]) -> SeenRows:
    """Add a stage's training rows to those of the stages before it."""
    own = {task: row_hashes(examples) for task, examples in trained.items()}
    return earlier | {task: np.union1d(earlier.get(task, hashes), hashes) for task, hashes in own.items()}


def read_seen_rows(model: str | None) -> SeenRows | None:
    """Read what the run that made a model left beside it. None means that its rows are not known."""
    if not model:
        return {}
    folder = Path(model).expanduser().resolve()
    if folder.name != "model" or not (path := folder.parent / SEEN_ROWS).is_file():
        return None
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        remedy = "Restore it from a copy, or delete it to train without the check for overlap."
        raise BiomtdnnError(f"{path} is cut off or damaged ({error}).", remedy) from None


def write_seen_rows(run: Path, seen: SeenRows) -> None:
    with replacing(run / SEEN_ROWS) as draft:
        save_file(seen, draft)
