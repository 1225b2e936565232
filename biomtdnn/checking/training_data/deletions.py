"""Plants omissions in a clinician's note, beside facts of the same shape that stay.

Machine-written notes mostly lose whole topics, which teaches little about one drug missing from a list.
"""

import random
from collections import Counter

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.checking.omissions.stretches import SourceWords
from biomtdnn.checking.training_data.labelled_facts import CLAUSE
from biomtdnn.data.real_omissions import COVERED, OMITTED, LabelledVisit

_DELETED = 0.3  # of the covered facts, and twice that of the drugs and follow-ups
_MOST_CLAUSES = 4  # a word that is in more of them names the visit's topic, and no one fact


def with_deletions(
    visit: LabelledVisit, note: SourceWords, analyser: TextAnalyser, draw: random.Random
) -> tuple[str, dict[int, str]]:
    """Give the thinned note, and the status of each fact, by its number, that is still known."""
    judged, text = visit.clinicians_note, list(note.document.text)
    clauses = {found.span(): set(analyser.stems(found[0])) for found in CLAUSE.finditer(note.text)}
    spread = Counter(stem for stems in clauses.values() for stem in stems)
    cited = {
        number: [span for span in clauses if any(a < span[1] and span[0] < b for a, b in sentences)]
        for number, sentences in enumerate(judged.sentences)
        if judged.statuses[number] == COVERED
    }
    wanted = {number: set(analyser.stems(visit.facts[number].wording)) for number in cited}
    deleted, statuses = set[tuple[int, int]](), {}
    for number, spans in cited.items():
        shared = sorted({stem for span in spans for stem in clauses[span] & wanted[number]})
        telling = {stem for stem in shared if spread[stem] <= _MOST_CLAUSES}
        kind = visit.facts[number].kind
        if telling and draw.random() < _DELETED * (1 + (kind in ("medication", "follow-up"))):
            deleted.update(spans if kind == "follow-up" else ())  # or "will follow up" would stay
            deleted.update(span for span, stems in clauses.items() if stems & telling)
            statuses[number] = OMITTED
    for start, end in deleted:
        text[start:end] = [""] * (end - start)
    for number, spans in cited.items():
        if not any(span in deleted and clauses[span] & wanted[number] for span in spans):
            statuses[number] = COVERED
    return "".join(text), statuses
