"""Puts on each mention what its document asserts about it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from biomtdnn.knowledge.concepts import Concept, Mention
from biomtdnn.knowledge.linking.categories import is_substance
from biomtdnn.text.assertion.marks import Assertion
from biomtdnn.text.document import Document
from biomtdnn.text.rules.triggers import DRUG_MARKS


class Link(NamedTuple):
    """A stretch of text and the concept that it names, before negation and the like are marked."""

    start: int
    end: int
    id: str
    name: str
    denies: bool = False  # its own word denies the concept, as "afebrile" does


def marked_mentions(
    document: Document, links: Sequence[Link], concept: Callable[[str], Concept]
) -> list[Mention]:
    """Return a mention for each link. `concept` looks one up by its id, for its kind and its codes."""
    text, mentions = document.text, []
    assertions = document.assertions([(link.start, link.end) for link in links])
    for (start, end, id, name, denies), found in zip(links, assertions, strict=True):
        linked = concept(id)
        if found.drug_status and not is_substance(linked.categories):
            found = Assertion.of((cue for cue in found.cues if cue.mark not in DRUG_MARKS), text)
        mentions.append(
            Mention(
                start,
                end,
                text[start:end],
                id,
                name,
                negated=found.negated or denies or found.drug_status in ("stopped", "allergy"),
                uncertain=found.uncertain or found.hypothetical,
                relative=found.family,
                hypothetical=found.hypothetical,
                historical=found.historical,
                trigger=text[start:end] if denies else found.trigger,
                drug_status=found.drug_status,
                codes=linked.codes,
            )
        )
    return mentions
