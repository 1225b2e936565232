"""Generates the `terms-` tasks, on which the demo pretrains, from the embedded terminology (HPO)."""

import collections
import functools
import itertools
import random
import zlib
from collections.abc import Callable
from typing import NamedTuple

from biomtdnn.data.examples import Example, Split
from biomtdnn.data.loading import fingerprint
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.terminology.sources import open_terminology

_SYSTEMS = {
    "cardiovascular": "HP:0001626",
    "digestive": "HP:0025031",
    "eye": "HP:0000478",
    "genitourinary": "HP:0000119",
    "musculoskeletal": "HP:0033127",
    "nervous": "HP:0000707",
    "respiratory": "HP:0002086",
    "skin": "HP:0000951",
}
_RELATIONS = ("same", "narrower", "broader", "sibling", "unrelated")
_MAX_TERM_WORDS, _MAX_DEFINITION_WORDS = 4, 18
_CANDIDATES = 4
_TOP_SCORE = 5
_ATTEMPTS = 5000  # to make one new example, before the terminology counts as used up

# Sentence templates, by whether they affirm the finding. All are about one patient at one time.
_AFFIRMING = (
    "Presents with {}.",
    "Workup confirms {}.",
    "Exam notable for {}.",
    "Pt with ongoing {}.",
    "Known {}.",
)
_DENYING = ("Negative for {}.", "Workup rules out {}.", "No {} on exam.", "Pt without {}.", "There is no {}.")
_PREMISES = {True: _AFFIRMING, False: _DENYING}
_STATUSES = {
    "present": _AFFIRMING,
    "absent": _DENYING,
    "possible": ("Concern for {}.", "Workup pending for {}.", "Cannot rule out {}.", "Pt may have {}."),
}
_HYPOTHESES = {
    True: ("The patient has {}.", "The patient shows {}.", "The findings include {}."),
    False: ("The patient does not have {}.", "The patient has no {}.", "The patient is free of {}."),
}
_QUESTIONS = ("What is meant by {}?", "Define {}.", "How would you describe {}?")


class _Row(NamedTuple):
    first: str
    second: str | None
    label: str | float


class FindingTerms:
    """The concepts that one split may mention: those with a short name, in exactly one body system."""

    def __init__(self, dev: bool) -> None:
        self.terminology = terminology = open_terminology("embedded")
        systems = collections.defaultdict(list)
        for system, root in _SYSTEMS.items():
            for id in self._descendants(root):
                systems[id].append(system)
        concepts = list(terminology.concepts())
        owners = collections.Counter(t for c in concepts for t in {t.lower() for t in (c.name, *c.synonyms)})
        self.terms: dict[str, list[str]] = {}
        self.definitions: dict[str, str] = {}
        self.system: dict[str, str] = {}
        self.in_system: dict[str, list[str]] = {system: [] for system in _SYSTEMS}
        for concept in sorted(concepts, key=lambda concept: concept.id):
            if len(systems[concept.id]) != 1 or (zlib.crc32(concept.id.encode()) % 4 == 0) != dev:
                continue
            terms = {t.lower(): _uncapitalised(t) for t in (concept.name, *concept.synonyms) if _is_short(t)}
            if unambiguous := [term for key, term in sorted(terms.items()) if owners[key] == 1]:
                self.terms[concept.id], self.system[concept.id] = unambiguous, systems[concept.id][0]
                self.in_system[self.system[concept.id]].append(concept.id)
                if concept.definitions and len(concept.definitions[0].split()) <= _MAX_DEFINITION_WORDS:
                    self.definitions[concept.id] = concept.definitions[0]
        self.ids, self.defined = list(self.terms), list(self.definitions)

    def _descendants(self, root: str) -> set[str]:
        found: set[str] = set()
        level = {root}
        while level:
            level = {child for id in level for child in self.terminology.children(id)} - found
            found |= level
        return found

    def two_terms(self, a: str, b: str, rng: random.Random) -> tuple[str, str] | None:
        """Draw a term for each concept. Return None if they are the same, or the split lacks a concept."""
        if a not in self.terms or b not in self.terms:
            return None
        first, second = rng.choice(self.terms[a]), rng.choice(self.terms[b])
        return None if first == second else (first, second)


_findings = functools.cache(FindingTerms)


def _is_short(term: str) -> bool:
    return len(term.split()) <= _MAX_TERM_WORDS and not set(term) & set("/,;()")


def _uncapitalised(term: str) -> str:
    return term[0].lower() + term[1:] if term[1:2].islower() else term  # acronyms keep their capitals


def _status_rows(findings: FindingTerms, spec: TaskSpec, turn: int, rng: random.Random) -> list[_Row]:
    """Make a sentence that says whether a finding is present, absent or possible."""
    label = spec.labels[turn % len(spec.labels)]
    term = rng.choice(findings.terms[rng.choice(findings.ids)])
    return [_Row(rng.choice(_STATUSES[label]).format(term), None, label)]


def inference_label(relation: str, premise_affirms: bool, hypothesis_affirms: bool) -> str:
    """Return a pair's label. `relation` is what the premise's concept is to the hypothesis's."""
    # Having a finding settles everything broader; lacking it settles everything narrower.
    if relation in ("same", "narrower" if premise_affirms else "broader"):
        return "entailment" if premise_affirms == hypothesis_affirms else "contradiction"
    return "neutral"


def _pair_rows(findings: FindingTerms, spec: TaskSpec, turn: int, rng: random.Random) -> list[_Row]:
    # Each label takes each polarity of the hypothesis in turn, so negation alone gives nothing away.
    label, hypothesis_affirms = spec.labels[turn % len(spec.labels)], turn // len(spec.labels) % 2 == 0
    relation, premise_affirms = rng.choice(_RELATIONS), rng.random() < 0.5
    if inference_label(relation, premise_affirms, hypothesis_affirms) != label:
        return []
    a = b = rng.choice(findings.ids)
    if relation == "unrelated":
        a = rng.choice(findings.in_system[rng.choice([s for s in _SYSTEMS if s != findings.system[b]])])
    elif relation == "sibling":
        parent = rng.choice(sorted(findings.terminology.parents(a)))
        b = rng.choice(sorted(findings.terminology.children(parent)))
        if findings.terminology.relation(a, b) != "sibling":
            return []
    elif relation != "same":
        parent = rng.choice(sorted(findings.terminology.parents(a)))
        a, b = (a, parent) if relation == "narrower" else (parent, a)
    if not (terms := findings.two_terms(a, b, rng)):
        return []
    premise = rng.choice(_PREMISES[premise_affirms]).format(terms[0])
    return [_Row(premise, rng.choice(_HYPOTHESES[hypothesis_affirms]).format(terms[1]), label)]


def _similarity_rows(findings: FindingTerms, spec: TaskSpec, turn: int, rng: random.Random) -> list[_Row]:
    """Make a pair of terms. Synonyms score 5, and each edge between two concepts takes one point off."""
    terminology, steps = findings.terminology, turn % (_TOP_SCORE + 1)
    a = b = rng.choice(findings.ids)
    if steps == _TOP_SCORE:
        b = rng.choice(findings.ids)
    else:
        for _ in range(steps):
            b = rng.choice(sorted(terminology.parents(b) + terminology.children(b)))
    terms = findings.two_terms(a, b, rng)
    if not terms or min(terminology.distance(a, b) or 0, _TOP_SCORE) != steps:
        return []
    return [_Row(*terms, float(_TOP_SCORE - steps))]


def _ranking_rows(findings: FindingTerms, spec: TaskSpec, turn: int, rng: random.Random) -> list[_Row]:
    """Make a question about a term, with its own definition, a sibling's and two others as candidates."""
    terminology, id = findings.terminology, rng.choice(findings.defined)
    family = {child for parent in terminology.parents(id) for child in terminology.children(parent)}
    siblings = sorted(other for other in family - {id} if other in findings.definitions)
    if not siblings:
        return []
    candidates = [id, rng.choice(siblings), *rng.sample(findings.defined, _CANDIDATES - 2)]
    if len({findings.definitions[candidate] for candidate in candidates}) < _CANDIDATES:
        return []
    rng.shuffle(candidates)
    question = rng.choice(_QUESTIONS).format(rng.choice(findings.terms[id]))
    return [_Row(question, findings.definitions[other], spec.labels[other == id]) for other in candidates]


# Each makes the rows of the `turn`th example, or none if its random draw did not suit.
_MAKERS: dict[str, Callable[[FindingTerms, TaskSpec, int, random.Random], list[_Row]]] = {
    "single": _status_rows,
    "pair": _pair_rows,
    "similarity": _similarity_rows,
    "ranking": _ranking_rows,
}
_LABELS = {"single": tuple(_STATUSES), "pair": ("entailment", "neutral", "contradiction")}


def generate_split(spec: TaskSpec, split: str) -> Split:
    """Generate a split, the same on every call. No concept of the dev split is named in the train split."""
    size = _checked_size(spec, split)
    findings, make = _findings(split == "dev"), _MAKERS[spec.type]
    rng, grouped = random.Random(f"{spec.type} {split}"), spec.task_type.groups_rows
    examples: list[Example] = []
    seen: set[tuple[str, str | None]] = set()
    for turn in itertools.count():
        if len(examples) >= size:
            break
        for _ in range(_ATTEMPTS):
            rows = make(findings, spec, turn, rng)
            key = (rows[0].first, None if grouped else rows[0].second) if rows else None
            if key and key not in seen:
                seen.add(key)
                break
        else:
            raise BiomtdnnError(f"{spec.name}: the terminology gives only {len(examples)} {split} examples.")
        group = str(turn) if grouped else None
        examples += [Example(str(number), *row, group) for number, row in enumerate(rows, len(examples) + 1)]
    source = findings.terminology.sources[0]
    return Split(examples, f"generated from {source['name']} {source['release']}", fingerprint(examples))


def _checked_size(spec: TaskSpec, split: str) -> int:
    if spec.generator != "terminology" or spec.type not in _MAKERS:
        kinds = ", ".join(_MAKERS)
        raise BiomtdnnError(f"{spec.name}: the generator must be 'terminology', for {kinds} tasks.")
    size = spec.splits[split].size if split in spec.splits else None
    if split not in ("train", "dev") or size is None:
        raise BiomtdnnError(f"{spec.name} has no '{split}' split: it generates train and dev, given a size.")
    if not set(spec.labels) <= set(labels := _LABELS.get(spec.type, spec.labels)):
        raise BiomtdnnError(f"{spec.name}: the generator's labels are {', '.join(labels)}.")
    return size
