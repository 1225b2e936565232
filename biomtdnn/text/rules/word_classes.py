"""Parses the classes of words, such as prepositions or a form's answers, that the reading rules rely on."""

import re
from collections.abc import Iterable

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
    """Each attribute holds the lower-case phrases under the `[words ...]` heading of the same name."""

    def __init__(self, file: ListFile) -> None:
        classes: dict[str, set[str]] = {name: set() for name in type(self).__annotations__}
        for number, group, name, phrases in file.groups("[words yes]"):
            if group != "words" or name.replace(" ", "_") not in classes:
                raise file.fault(number, "expected a class of the built-in list, such as [words yes]")
            classes[name.replace(" ", "_")].update(" ".join(phrase.lower().split()) for phrase in phrases)
        for name, members in classes.items():
            setattr(self, name, frozenset(members))


class ClaimWords(_Classes):
    """The classes of claim_words.txt, by which the checker divides a summary into claims."""

    finite_auxiliaries: frozenset[str]
    finite_verbs: frozenset[str]
    needing_objects: frozenset[str]
    needing_nouns: frozenset[str]
    list_openers: frozenset[str]
    before_verbs: frozenset[str]
    referring_back: frozenset[str]
    conditions: frozenset[str]
    settings: frozenset[str]
    nouns_like_verbs: frozenset[str]
    not_alone: frozenset[str]
    shared: frozenset[str]
    uninformative: frozenset[str]
    plain_headings: frozenset[str]
    framing_headings: frozenset[str]
    summary_abbreviations: frozenset[str]
    before_names: frozenset[str]
    sentence_openers: frozenset[str]
    naming_titles: frozenset[str]
    detail_titles: frozenset[str]
    bare_headings: frozenset[str]
    fields: frozenset[str]
    signed_papers: frozenset[str]
    not_filled_in: frozenset[str]
    note_openings: frozenset[str]
    note_words: frozenset[str]


class WordClasses(_Classes):
    """The classes of words.txt, by which a note's layout and the reach of its triggers are read."""

    yes: frozenset[str]
    no: frozenset[str]
    unknown: frozenset[str]
    answer_tails: frozenset[str]
    answer_labels: frozenset[str]
    nothing_to_report: frozenset[str]
    results: frozenset[str]
    states: frozenset[str]
    spoken_yes: frozenset[str]
    spoken_no: frozenset[str]
    fillers: frozenset[str]
    question_starts: frozenset[str]
    open_questions: frozenset[str]
    tags: frozenset[str]
    clinicians: frozenset[str]
    patients: frozenset[str]
    companions: frozenset[str]
    page_furniture: frozenset[str]
    titles: frozenset[str]
    abbreviations: frozenset[str]
    species: frozenset[str]
    auxiliaries: frozenset[str]
    modals: frozenset[str]
    verbs: frozenset[str]
    prepositions: frozenset[str]
    definite: frozenset[str]
    adverbs: frozenset[str]
    unfinished: frozenset[str]
    modifiers: frozenset[str]
    carriers: frozenset[str]
    observed: frozenset[str]
    shields: frozenset[str]
    remedies: frozenset[str]
    placeholders: frozenset[str]
    examples: frozenset[str]
    deniers: frozenset[str]
    openers: frozenset[str]
    closers: frozenset[str]
    qualifiers: frozenset[str]
    affirming: frozenset[str]
    time_units: frozenset[str]
    times: frozenset[str]
    doses: frozenset[str]
    present: frozenset[str]
    onsets: frozenset[str]
    sides: frozenset[str]
    reasons: frozenset[str]
    appointments: frozenset[str]
    warnings: frozenset[str]
    before_informants: frozenset[str]
    informing: frozenset[str]
    kin_modifiers: frozenset[str]
    high_flags: frozenset[str]
    low_flags: frozenset[str]
    normal_flags: frozenset[str]
    abnormal_flags: frozenset[str]
    range_labels: frozenset[str]
    lab_units: frozenset[str]
    value_columns: frozenset[str]
    low_columns: frozenset[str]
    high_columns: frozenset[str]
    unit_columns: frozenset[str]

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
