"""Processes a note's sentences by the words and concepts that they share with a statement."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer, TfidfTransformer

from biomtdnn.models.methods.linking import Linking
from biomtdnn.text.tokens import SEARCH_WORD

_IGNORED = ENGLISH_STOP_WORDS | {"patient", "patients", "pt", "s", "does", "did"}
_STEM = 5  # letters; "infected" meets "infection"
_GENERATIONS = 3  # of ancestors; "pneumonia" meets "lung disease"


class SentenceIndex:
    """TF-IDF. Rarity is counted in the note alone, so a statement's ranking depends on no other statement."""

    def __init__(self, sentences: Sequence[str], linking: Linking | None) -> None:
        self._linking = linking
        self._counter = HashingVectorizer(analyzer=list, alternate_sign=False, norm=None, binary=True)
        self._weights = TfidfTransformer()
        counts = self._counter.transform(self._terms(sentences, _GENERATIONS))
        self._sentences = self._weights.fit_transform(counts).T.tocsr()

    def relevance(self, statements: Sequence[str]) -> np.ndarray:
        """Cosines, [statements, sentences]."""
        counts = self._counter.transform(self._terms(statements, 0))
        return (self._weights.transform(counts) @ self._sentences).toarray()

    def _terms(self, texts: Sequence[str], generations: int) -> list[list[str]]:
        terms = [
            [w[:_STEM] for w in SEARCH_WORD.findall(text.casefold()) if w not in _IGNORED] for text in texts
        ]
        if self._linking:
            parents = self._linking.terminology.parents
            for found, mentions in zip(terms, self._linking.linker.link(texts), strict=True):
                concepts = {mention.id for mention in mentions}
                for _ in range(generations):
                    concepts |= {parent for concept in concepts for parent in parents(concept)}
                found += [f"concept {concept}" for concept in concepts]
        return terms
