"""Builds `term-swaps`: a real sentence as hypothesis, and as premise the same with one term swapped."""

import functools
import random
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.data.note_statements import written_notes
from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.knowledge.swaps.relatives import Relatives, Swap, SwapKind
from biomtdnn.knowledge.swaps.sites import Site, find_sites
from biomtdnn.knowledge.terminology.sources import open_terminology
from biomtdnn.knowledge.terminology.terminology import Terminology

_SPLIT_BY_HASH = ("train",) * 5 + ("dev",) * 2 + ("test",) * 3
_MAX_SENTENCES = 6  # for one concept, affirmed or denied, so that "pain" does not fill a split
_LABELS = {True: "entailment", False: "not_entailment"}


def swap_split(split: str, data: str | Path | None) -> Split:
    """Build a split from the public notes and the `open` terminology. It is the same on every call."""
    if split not in _SPLIT_BY_HASH:
        raise BiomtdnnError(f"Term swaps have no '{split}' split, only train, dev and test.")
    terminology = open_terminology("open", data)
    examples = _built(terminology.folder, data)[split]
    releases = ", ".join(f"{source['name']} {source['release']}" for source in terminology.sources)
    source = f"ACI-Bench, MTS-Dialog and MEDEC, with terms from {releases}"
    return Split(list(examples), source, fingerprint(examples))


@functools.lru_cache(maxsize=1)
def _built(terminology: Path, data: str | Path | None) -> dict[str, list[Example]]:
    return swapped_pairs(written_notes(data), Terminology(terminology))


def swapped_pairs(notes: Iterable[str], terminology: Terminology) -> dict[str, list[Example]]:
    """Give each split's pairs. A hypothesis has both labels equally often, so it gives nothing away."""
    linker = open_linker(terminology)
    relatives = Relatives(terminology, linker)
    sites = [site for site in find_sites(notes, linker) if relatives.has_swaps(site.term)]
    builder = _Builder(relatives)
    builder.rng.shuffle(sites)
    for site in sites:
        builder.add(site)
    return builder.examples


class _Builder:
    """Adds pairs to the splits. A concept belongs to the first split that uses it."""

    def __init__(self, relatives: Relatives) -> None:
        self.rng = random.Random(0)
        self.examples: dict[str, list[Example]] = {split: [] for split in _SPLIT_BY_HASH}
        self._relatives = relatives
        self._owners: dict[str, str] = {}
        self._sentences: Counter[tuple[str, bool]] = Counter()
        self._kinds: Counter[tuple[str, bool, str]] = Counter()

    def add(self, site: Site) -> None:
        id = site.term.id
        split = self._owners.get(id) or _SPLIT_BY_HASH[zlib.crc32(id.encode()) % len(_SPLIT_BY_HASH)]
        # Training must not name a held-out concept even beside the swapped term.
        named = [id, *(other.id for other in site.others if split == "train")]
        if self._sentences[id, site.is_denied] == _MAX_SENTENCES or not self._are_free(named, split):
            return
        follows: SwapKind = "parent" if site.is_denied else "child"
        fails: SwapKind = "child" if site.is_denied else "parent"
        entailing = self._draw(site, split, [follows, "synonym"])
        other = entailing and self._draw(site, split, [fails, "sibling"])
        if not (entailing and other):
            return
        self._sentences[id, site.is_denied] += 1
        self._owners |= dict.fromkeys([*named, entailing.id, other.id], split)
        for swap in self.rng.sample([entailing, other], 2):
            self._kinds[split, site.is_denied, swap.kind] += 1
            self.examples[split].append(_example(len(self.examples[split]) + 1, site, swap))

    def _draw(self, site: Site, split: str, kinds: list[SwapKind]) -> Swap | None:
        """Draw a swap of the kind that the split has fewer of, or failing that of the other."""
        for kind in sorted(kinds, key=lambda kind: self._kinds[split, site.is_denied, kind]):
            free = [id for id in self._relatives.concepts(site.term.id, kind) if self._are_free([id], split)]
            for id in self.rng.sample(free, len(free)):
                if swap := self._relatives.swap(site, kind, id):
                    return swap
        return None

    def _are_free(self, ids: Iterable[str], split: str) -> bool:
        return all(self._owners.get(id, split) == split for id in ids)


def _example(number: int, site: Site, swap: Swap) -> Example:
    columns = ("swap", swap.kind), ("context", "denied" if site.is_denied else "affirmed")
    label = _LABELS[swap.is_entailing(site)]
    return Example(str(number), site.with_term(swap.name), site.sentence, label, carried=columns)
