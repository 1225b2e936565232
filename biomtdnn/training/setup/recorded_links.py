"""Identifies a linker given from Python by what it finds, since its settings cannot be seen."""

import hashlib
from collections.abc import Sequence
from operator import attrgetter

from biomtdnn.features.chunks import in_chunks, pairs_and_texts
from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.training.setup.task_data import TaskData

_FIELDS = attrgetter("start", "end", "id", "name", "negated", "uncertain", "relative")


class RecordedLinks:
    """A linker that has linked a run's texts once with the user's own, and answers from memory."""

    def __init__(self, linker: Linker, tasks: list[TaskData]) -> None:
        self._linker, self._links = linker, dict[str, list[Mention]]()
        digest = hashlib.sha256()
        splits = [s for task in tasks if task.spec.task_type.takes_knowledge for s in task.splits.values()]
        for chunk in in_chunks(example for split in splits for example in split.examples):
            for mentions in self.link(pairs_and_texts(chunk)[1]):
                digest.update(repr([*map(_FIELDS, mentions)]).encode())
        self.fingerprint = digest.hexdigest()[:16]

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        if new := [text for text in texts if text not in self._links]:
            self._links |= zip(new, self._linker.link(new), strict=True)
        return [self._links[text] for text in texts]
