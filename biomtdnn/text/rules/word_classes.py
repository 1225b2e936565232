"""Parses the classes of words, such as prepositions or a form's answers, that the reading rules rely on."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from biomtdnn.text.rules.list_files import ListFile


def any_of(phrases: Iterable[str]) -> str:
    """Return a pattern for the longest of some lower-case phrases, with any spacing and either apostrophe."""
    endings: dict[str, list[str]] = {}
    for phrase in sorted(phrases, key=lambda phrase: (-len(phrase), phrase)):
        ending = re.escape(phrase[1:]).replace(r"\ ", r"\s{1,80}").replace("'", "['\u2019]?")
        endings.setdefault(re.escape(phrase[0]), []).append(ending)
    # Grouping by first letter spares the regex engine most of the alternatives at each word.
    groups = [first + "(?:" + "|".join(rest) + ")" for first, rest in endings.items()]
    return "(?:" + ("|".join(groups) or "(?!)") + ")"


class _Classes:
    """Each attribute holds the lower-case phrases under the `[words ...]` heading of the same name.

    The built-in list says which classes there are. One that `file` lacks is empty.
    """

    _list_name: str

    def __init__(self, file: ListFile) -> None:
        built_in = ListFile.read(Path(__file__).with_name(self._list_name)).groups("[words yes]")
        classes = {name.replace(" ", "_"): set[str]() for _, _, name, _ in built_in}
        for number, group, name, phrases in file.groups("[words yes]"):
            if group != "words" or name.replace(" ", "_") not in classes:
                raise file.fault(number, "expected a class of the built-in list, such as [words yes]")
            classes[name.replace(" ", "_")].update(" ".join(phrase.lower().split()) for phrase in phrases)
        for name, members in classes.items():
            setattr(self, name, frozenset(members))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> frozenset[str]: ...


class ClaimWords(_Classes):
    """The classes of claim_words.txt, by which the checker divides a summary into claims."""

    _list_name = "claim_words.txt"


class WordClasses(_Classes):
    """The classes of words.txt, by which a note's layout and the reach of its triggers are read."""

    _list_name = "words.txt"

    def __init__(self, file: ListFile) -> None:
        super().__init__(file)
        self.all_verbs = self.auxiliaries | self.verbs
        grammatical = self.auxiliaries | self.prepositions | self.definite
        self.dangling = grammatical | self.unfinished | self.modifiers
        # The words that may stand between a trigger and what it marks: after the trigger, and before it.
        self.empty = grammatical | self.adverbs | self.carriers | self.placeholders
        flags = self.high_flags | self.low_flags | self.normal_flags | self.abnormal_flags | self.lab_units
        endings = self.yes | self.no | self.unknown | self.answer_tails | flags | {"history", "final"}
        self.field_endings = frozenset(re.split("[ -]", phrase)[-1] for phrase in endings)
        self.before_participles = self.adverbs | {"yet", "to", "been", "be", "being"}
        self.before_kin = self.definite | self.kin_modifiers
        self.links = self.adverbs | self.auxiliaries | self.before_kin
        joiners = {"of", "have", "has", "had", "or", ",", "and"}
        self.before_objects = self.carriers - self.auxiliaries | joiners
