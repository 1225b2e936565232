"""Runs a frozen encoder over each row once, so that every epoch of an adapter costs only the adapter."""

import copy
import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.protocols import Features
from biomtdnn.inference.progress import ProgressBar
from biomtdnn.inference.scoring import scoring_batches, tokens_a_batch
from biomtdnn.models.encoders.base_model import weights_fingerprint
from biomtdnn.models.encoders.encoder import Encoder
from biomtdnn.models.kinds import ModelKind
from biomtdnn.models.kinds.transformer import TransformerKind
from biomtdnn.training.processes import Processes
from biomtdnn.training.setup.preparation import RunFeatures

FORMAT = 1


class KeptStates:
    """A database of encoded rows, by a hash of each. It lets a run resume, and other runs share its work."""

    def __init__(self, database: sqlite3.Connection, encoder: str) -> None:
        self._database, self._encoder = database, encoder
        database.execute("CREATE TABLE IF NOT EXISTS states (row, layer, vectors, PRIMARY KEY (row, layer))")

    def key(self, features: PieceFeatures, row: int) -> bytes:
        assert features.parts is not None
        pieces, parts = features.pieces, features.parts
        types = pieces.token_types[pieces.ids.bounds[row] : pieces.ids.bounds[row + 1]]
        numbers = np.concatenate([pieces.ids[row], types, parts.of_token[row], parts.roles[row]])
        return hashlib.sha256(f"{FORMAT} {self._encoder}".encode() + numbers.astype("<i4").tobytes()).digest()

    def read(self, key: bytes, layers: Sequence[int], into: np.ndarray) -> bool:
        """Fill a row's [parts, layers, width], if all of those layers are here."""
        marks = ", ".join("?" * len(layers))
        query = f"SELECT layer, vectors FROM states WHERE row = ? AND layer IN ({marks})"
        found = dict(self._database.execute(query, (key, *layers)).fetchall())
        for place, layer in enumerate(layers if len(found) == len(layers) else ()):
            into[:, place] = np.frombuffer(found[layer], "<f2").reshape(len(into), -1)
        return len(found) == len(layers)

    def write(self, layers: Sequence[int], states: dict[bytes, np.ndarray]) -> None:
        """Keep several rows by their keys, in one transaction, since each waits for the disk."""
        rows = [
            (key, layer, own[:, place].astype("<f2").tobytes())
            for key, own in states.items()
            for place, layer in enumerate(layers)
        ]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO states VALUES (?, ?, ?)", rows)


@contextmanager
def open_kept_states(file: str | None, encoder: str) -> Iterator[KeptStates | None]:
    """Open the file that `keep_states` names. `encoder` is a fingerprint of the weights."""
    if file is None:
        yield None
        return
    path = Path(file).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path, timeout=600)) as database:
            yield KeptStates(database, encoder)
    except sqlite3.DatabaseError as error:
        remedy = "Give keep_states another file, or delete this one if it is damaged."
        raise BiomtdnnError(f"Cannot keep the encoder's states in {path}: {error}.", remedy) from None


def with_frozen_states(
    system: ModelKind, features: RunFeatures, file: str | None, processes: Processes
) -> RunFeatures:
    """Encode every split of a run whose model has an adapter."""
    assert isinstance(system, TransformerKind) and system.model.adapter
    encoder, adapter = system.model.encoder.to(processes.device), system.model.adapter
    name = weights_fingerprint(encoder) if file else ""
    if adapter.spec.int8 and encoder.can_use_int8:
        encoder, name = copy.deepcopy(encoder), f"{name} int8"  # the model's own is still to be saved
        encoder.use_int8(system.tokenizer)

    def encoded(split: Features) -> Features:
        assert isinstance(split, PieceFeatures)
        return with_states(split, encoder, adapter.layers, kept, processes.is_main)

    with open_kept_states(file, name) as kept:
        return {task: {key: encoded(one) for key, one in own.items()} for task, own in features.items()}


@torch.no_grad()
def with_states(
    features: PieceFeatures, encoder: Encoder, layers: Sequence[int], kept: KeptStates | None, shown: bool
) -> PieceFeatures:
    """Add each part's vectors in those layers. They are held in half precision, to save memory."""
    assert features.parts is not None
    roles, device = features.parts.roles, encoder.transformer.device
    states = np.empty((len(roles.values), len(layers), encoder.width), np.float16)
    by_row = np.split(states, roles.bounds[1:-1])
    missing = [
        not (kept and kept.read(kept.key(features, row), layers, own)) for row, own in enumerate(by_row)
    ]
    rows = np.flatnonzero(missing)
    encoder.eval()
    with ProgressBar("Encoding", len(roles), len(roles) - len(rows), shown, delay=2) as bar:
        for some in (rows[one] for one in scoring_batches(features.lengths(rows), tokens_a_batch(device))):
            batch = features.batch(some, device).to(device)
            encoded = encoder.part_states(batch.tokens, batch.parts, layers)
            states[roles.places(some)] = encoded.clamp(-65504, 65504).cpu().numpy()
            if kept:
                kept.write(layers, {kept.key(features, row): by_row[row] for row in some})
            bar.advance(len(some))
    return replace(features, states=states)
