"""Clinical shorthand: the built-in list and the user's, fitted to one terminology."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.linking.index import Kind, spelling_of
from biomtdnn.knowledge.linking.matcher import Matcher
from biomtdnn.text.tokens import Tokens, read_list, split_tokens

logger = logging.getLogger(__name__)

_ENTRY = re.compile(r'"?(?P<short>[^\t=,;"]*\w[^\t=,;"]*)"? *[\t=,;](?P<long>.*)')
_LONGEST = 12  # tokens in a short form


class Expansion(NamedTuple):
    """The long form that stands in for the tokens from `first` to `stop`."""

    first: int
    stop: int
    words: Sequence[str]
    concept: int | None  # what it means alone; as part of a longer term it may mean something else
    negated: bool = False


def _parse(lines: Iterable[str], source: object) -> dict[tuple[str, ...], list[str]]:
    entries = {}
    for number, line in enumerate(lines, 1):
        if line.strip(" \t,;") and not line.lstrip().startswith("#"):
            entry = _ENTRY.fullmatch(line)
            short = tuple(split_tokens(entry["short"].strip())) if entry else ()
            if not entry or len(short) > _LONGEST:
                raise BiomtdnnError(
                    f"{source}, line {number}: expected a short form of a few words, then '=', a tab or "
                    "a comma, then its long form. Start a title or comment with '#'."
                )
            entries[short] = [form.strip() for form in entry["long"].strip(' \t,;"').split("|")]
    return entries


def _read(path: Path) -> dict[tuple[str, ...], list[str]]:
    try:
        return _parse(path.read_text(encoding="utf-8-sig").splitlines(), path)
    except OSError as error:
        raise BiomtdnnError(f"{path}: cannot read the shorthand file ({error.strerror}).") from error
    except UnicodeDecodeError as error:
        raise BiomtdnnError(f"{path}: the shorthand file is not UTF-8 text. Save it as UTF-8.") from error


def _is_a_term(short: tuple[str, ...], forms: list[str], matcher: Matcher) -> bool:
    """Whether the terminology itself lists a word such as "febrile", and so knows best what it means."""
    if not forms[0] or forms[0].startswith("no ") or len(short[0]) < 6:
        return False
    sense = matcher.sense_of(short)
    return sense is not None and sense.kind <= Kind.SYNONYM and sense.spelling == spelling_of(short)


def _fit(short: tuple[str, ...], forms: list[str], matcher: Matcher) -> list[Expansion]:
    """Expansions placed as if the short form began a text."""
    parts = forms[0].split(" / ")
    if len(parts) == short.count("/") + 1 == (len(short) + 1) // 2 > 1:  # "n/v" is two findings
        singles = (_fit(short[:1], [part], matcher)[0] for part in parts)
        return [single._replace(first=2 * n, stop=2 * n + 1) for n, single in enumerate(singles)]
    for form in filter(None, forms):
        words = split_tokens(form.removeprefix("no "))
        if sense := matcher.sense_of(words):
            return [Expansion(0, len(short), words, sense.concept, form.startswith("no "))]
    # The terminology may know the short form under other words. Only a long one is unlikely to be a namesake.
    own = None
    if forms[0] and len("".join(short)) >= 4:
        own = matcher.sense_of(short) or matcher.sense_of([word.upper() for word in short])
    return [Expansion(0, len(short), split_tokens(forms[0]) or short, own.concept if own else None)]


class Shorthand:
    def __init__(self, matcher: Matcher, path: Path | None = None) -> None:
        entries = _parse(read_list("shorthand.txt"), "shorthand.txt")
        own = _read(path) if path else {}
        # A user's entry in lower case stands for every case, so it also replaces a built-in one in capitals.
        entries = {
            short: forms
            for short, forms in entries.items()
            if tuple(map(str.lower, short)) not in own and not _is_a_term(short, forms, matcher)
        }
        self._entries = {short: _fit(short, forms, matcher) for short, forms in (entries | own).items()}
        self._lengths: dict[str, list[int]] = {}
        for short in sorted(self._entries, key=len, reverse=True):
            self._lengths.setdefault(short[0].lower(), []).append(len(short))
        unknown = [
            short for short, forms in own.items() if forms[0] and self._entries[short][0].concept is None
        ]
        if unknown:
            examples = ", ".join("".join(short) for short in unknown[:5])
            logger.warning(
                "%s: the terminology has no term for %d entries (%s)", path, len(unknown), examples
            )

    def expansions(self, tokens: Tokens) -> Iterator[Expansion]:
        free = 0
        for first, word in enumerate(tokens.folded):
            if first >= free and (entry := self._entry_at(tokens, first, word)):
                for expansion in entry:
                    free = first + expansion.stop
                    yield expansion._replace(first=first + expansion.first, stop=free)

    def _entry_at(self, tokens: Tokens, first: int, word: str) -> list[Expansion] | None:
        for length in self._lengths.get(word, ()):
            stop = first + length
            if stop <= len(tokens.words) and tokens.stands_free(first, stop):
                written, folded = tuple(tokens.words[first:stop]), tuple(tokens.folded[first:stop])
                uncapitalised = (word, *written[1:]) if written[0].istitle() else written  # "On RA"
                for form in (written, uncapitalised, folded):
                    if form in self._entries:
                        return self._entries[form]
        if word[-1:] == "s" and word[:-1] in self._lengths and tokens.words[first][:-1].isupper():  # "UTIs"
            singular = tokens.words[first].removesuffix("s")
            return self._entries.get((singular,)) or self._entries.get((singular.lower(),))
        return None
