"""Looks up a concept's synonyms, its ancestors and their names, and keeps those that can be relied on."""

import re
from dataclasses import dataclass

from biomtdnn.knowledge.concepts import Concept, Mention, tree_numbers
from biomtdnn.knowledge.facts.drugs import Drug, drug_of
from biomtdnn.knowledge.facts.glossary import Meanings
from biomtdnn.knowledge.linking.categories import Relevance, relevance_of
from biomtdnn.knowledge.linking.variants import rewordings, spellings
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, split_tokens, word_set

_NAMED_LEVELS = 3  # further up, names are too general to match by their words alone
_MAX_WORDS = 5

# MeSH's "broader" means "is a kind of" among microbes, diseases, drug actions, operations and mental
# disorders. Elsewhere it also means "is part of", "is derived from" or "is studied with".
_TREES_OF_KINDS = ("B01.300", "B03", "B04", "C", "D27", "E04", "F03")
_MISFILED = ("C04.182", "E04.074")  # cysts are under neoplasms, and biopsies under operations
_DRUGS = "D"
_MEDICAL_TREES = (*_TREES_OF_KINDS, "A", _DRUGS, "E", "F01", "G")
_SYMPTOMS = "C23.888"  # each is also filed under the diseases that cause it
# Nausea is under "nausea and vomiting", and a kidney stone under "male urogenital diseases".
_NOT_IMPLIED = word_set("and or male female")
# A merged concept may list "breast cancer" as a synonym of "breast neoplasms".
_MALIGNANT = word_set("cancer malignant malignancy carcinoma")
_CANCER = re.compile("cancer|malignancy", re.IGNORECASE)
_QUALIFIERS = word_set("acute chronic benign primary secondary congenital familial severe stable essential")


@dataclass(frozen=True, slots=True)
class Family:
    """A concept's reliable names, and the concepts that it is a kind of."""

    names: Meanings
    ancestors: frozenset[str]
    is_clinical: bool  # a disease, finding or drug
    drug: Drug | None = None  # if it is one of RxNorm's


class Families(dict[str, Family]):
    """Maps a concept's id to its `Family`, which is worked out on first use."""

    def __init__(self, terminology: Terminology, rules: TextRules) -> None:
        self._terminology, self._rules, self._keys = terminology, rules, Keys(rules.equivalents)
        self._synonyms: dict[str, list[str]] = {}

    def __missing__(self, id: str) -> Family:
        concept = self._terminology.concept(id)
        is_symptom = any(number.startswith(_SYMPTOMS) for number in tree_numbers(concept.categories))
        trees = _SYMPTOMS if is_symptom else _TREES_OF_KINDS
        above = self._terminology.ancestors(id, lambda at: at.startswith(trees) and at not in _MISFILED)
        near = (ancestor for ancestor, height in above.items() if height <= _NAMED_LEVELS)
        names = (name for ancestor in near for name in self._plain_names(ancestor))
        broader = tuple(name for name in names if is_implied(name) and "abnormal" not in name)
        is_clinical = relevance_of(concept.categories) is Relevance.CLINICAL
        same, drug = self._plain_names(id), drug_of(concept, self._terminology)
        if drug:  # clinicians use a brand and its generic name for each other
            same += tuple(name for generic in drug.generics for name in self._plain_names(generic))
            parts = (name for part in drug.ingredients for name in self._plain_names(part))
            broader = tuple(name for name in (*parts, *broader) if name not in same)
        family = self[id] = Family(Meanings(same, broader), frozenset(above), is_clinical, drug)
        return family

    def is_exact(self, mention: Mention) -> bool:
        """Say whether a mention's words mean its concept and nothing narrower.

        A linker gives the nearest concept that there is, such as myocardial infarction for "STEMI".
        """
        words = tuple(split_tokens(mention.text))
        listed = self._rules.shorthand.get(words) or self._rules.shorthand.get(tuple(map(str.lower, words)))
        return self._names(mention.id, mention.text, listed[0].removeprefix("no ") if listed else "")

    def are_both_malignant(self, lower: Mention, upper: Mention) -> bool:
        """Say whether `upper` is narrower than its concept only in being malignant, which `lower` is too."""
        is_cancer = not _MALIGNANT.isdisjoint(self._words(lower.text))
        return is_cancer and self._names(upper.id, _CANCER.sub("neoplasm", upper.text))

    def is_medical(self, id: str) -> bool:
        """Say whether a note is likely to mean the concept. Its "Turkey" is not MeSH's bird."""
        numbers = list(tree_numbers(self._terminology.concept(id).categories))
        return not numbers or any(number.startswith(_MEDICAL_TREES) for number in numbers)

    def is_loose(self, mention: Mention) -> bool:
        """Say whether a mention is only related to its concept, and so may be the broader of the two.

        In MeSH, a related term of a disease or a drug is nearly always a subtype or a brand.
        """
        concept = self._terminology.concept(mention.id)
        if any(number.startswith((*_TREES_OF_KINDS, _DRUGS)) for number in tree_numbers(concept.categories)):
            return False
        related = (self._key(form) for term in concept.related_terms for form in spellings(term))
        return self._key(mention.text) in related and not self.is_exact(mention)

    def _plain_names(self, id: str) -> tuple[str, ...]:
        plain = (_lower_but_acronyms(form) for form in self._synonyms_of(id) if not {",", "("} & set(form))
        return tuple(dict.fromkeys(form for form in plain if len(form.split()) <= _MAX_WORDS))

    def _names(self, id: str, *phrases: str) -> bool:
        """Say whether any of the phrases is a synonym of the concept."""
        forms = (form for term in self._synonyms_of(id) for form in (term, *rewordings(term)))
        return not set(map(self._key, phrases)).isdisjoint(map(self._key, forms))

    def _synonyms_of(self, id: str) -> list[str]:
        if id not in self._synonyms:
            self._synonyms[id] = self._without_narrower(self._terminology.concept(id))
        return self._synonyms[id]

    def _without_narrower(self, concept: Concept) -> list[str]:
        """Leave out the synonyms that add to the concept's name, as "acute esophagitis" does."""
        own = self._words(concept.name)
        adding = (_QUALIFIERS - own) | (set() if own & _MALIGNANT else _MALIGNANT)
        forms = (form for term in (concept.name, *concept.synonyms) for form in spellings(term))
        return [form for form in forms if not (words := self._words(form)) > own and words.isdisjoint(adding)]

    def _key(self, term: str) -> str:
        return self._keys.join(split_tokens(term))

    def _words(self, term: str) -> set[str]:
        return set(filter(str.isalnum, self._key(term).split())) - self._rules.function_words


def is_implied(name: str) -> bool:
    """Say whether an ancestor's name is true of each concept below it."""
    return _NOT_IMPLIED.isdisjoint(name.lower().split())


def _lower_but_acronyms(term: str) -> str:
    return " ".join(word.lower() if word[1:].islower() else word for word in term.split())  # "CT" stays
