"""Finds the terminology that a saved model was trained with, adds RxNorm if asked, and refuses any other."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.packs import EMBEDDED, find_packed, terminology_entry
from biomtdnn.knowledge.readers import rxnorm
from biomtdnn.knowledge.terminology.sources import extend_terminology, open_terminology
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.manifest import RECORDED_SETTINGS, KnowledgeRecord
from biomtdnn.models.settings import KnowledgeSettings
from biomtdnn.text.rules.rule_set import RULES_VERSION

log = logging.getLogger(__name__)

BUILT_IN = ("embedded", "open")


def record_of(
    source: str, terminology: Terminology, settings: KnowledgeSettings, **rest: Any
) -> KnowledgeRecord:
    """Record a model's terminology, and its places: the built folder, then the source to build it from."""
    again = source if source in BUILT_IN else str(Path(source).expanduser().resolve())
    return KnowledgeRecord(
        terminology=terminology.name,
        fingerprint=terminology.fingerprint,
        places=tuple(dict.fromkeys([str(Path(terminology.folder).resolve()), again])),
        rules_version=RULES_VERSION,
        **settings.model_dump(include=RECORDED_SETTINGS) | rest,
    )


def open_embedded() -> Terminology:
    """Open a pack's copy of the embedded terminology if there is one, which saves building it."""
    return open_terminology(find_packed(terminology_entry(EMBEDDED)) or EMBEDDED)


def find_terminology(
    record: KnowledgeRecord, given: Any, accept: bool, data: str | Path | None
) -> Terminology:
    if given is None:
        return _at_its_place(record, accept, data)
    found = open_terminology(given, data)
    if found.name == rxnorm.NAME and rxnorm.NAME not in record.terminology:
        return extend_terminology(_at_its_place(record, accept, data), found)
    if found.name == rxnorm.NAME and record.terminology == f"HPO+{rxnorm.NAME}":
        # A checker that was adapted with RxNorm knows only a place in the cache, which may be gone.
        found = extend_terminology(open_terminology("embedded"), found)
    return require_own(record, found, accept)


def _at_its_place(record: KnowledgeRecord, accept: bool, data: str | Path | None) -> Terminology:
    for key in (record.fingerprint, EMBEDDED):
        packed = find_packed(terminology_entry(key))
        if packed and (copy := Terminology(packed)).fingerprint == record.fingerprint:
            return copy
    places = [place for place in record.places if place in BUILT_IN or Path(place).exists()]
    if not places:
        raise BiomtdnnError(
            f"This model needs the terminology {record.terminology}, which is no longer at "
            f"{record.places[-1]}. Say where it is with --terminology (in Python, terminology=)."
        )
    for place in places[:-1]:
        with suppress(BiomtdnnError):  # a stale cache entry; the source comes next
            return require_own(record, open_terminology(place, data), accept=False)
    return require_own(record, open_terminology(places[-1], data), accept)


def require_own(record: KnowledgeRecord, terminology: Terminology, accept: bool) -> Terminology:
    if record.fingerprint not in (terminology.fingerprint, terminology.extends):
        difference = (
            f"This model was trained with the terminology {record.terminology} ({record.fingerprint}), "
            f"not {terminology.name} ({terminology.fingerprint})."
        )
        if not accept:
            raise BiomtdnnError(
                f"{difference} Give its own, or accept this one with --accept-terminology "
                "(in Python or a config, accept_terminology)."
            )
        log.warning(difference)
    return terminology
