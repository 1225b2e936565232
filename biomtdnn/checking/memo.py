"""Keeps the latest results of a step, so that a text which comes again is not worked on again."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

_MOST_CHARACTERS = 40_000  # a long summary's statements, claims and passages together


class Memo(Generic[Key, Result]):
    """Results by their keys, up to `most` in the keys' `size`. Those used longest ago go first.

    It holds patients' words, so it belongs to one source and goes with it. It is for one thread at a time.
    """

    def __init__(self, size: Callable[[Any], int] = len, most: int = _MOST_CHARACTERS) -> None:
        self._size, self._most, self._used = size, most, 0
        self._kept = OrderedDict[Key, Result]()

    def each(self, keys: Sequence[Key], work: Callable[[list[Key]], Iterable[Result]]) -> list[Result]:
        """Give each key's result. `work` is called at most once, with those that are new."""
        if new := [key for key in dict.fromkeys(keys) if key not in self._kept]:
            self._kept.update(list(zip(new, work(new), strict=True)))
            self._used += sum(map(self._size, new))
        results = [self._kept[key] for key in keys]
        for key in keys:
            self._kept.move_to_end(key)
        while self._used > self._most:
            self._used -= self._size(self._kept.popitem(last=False)[0])
        return results

    def clear(self) -> None:
        self._kept.clear()
        self._used = 0
