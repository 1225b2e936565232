"""Gives the notes of an export that still stand, and says what became of all the others."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.note_files import stream_notes
from biomtdnn.data.notes.outcomes import FoundNote, OtherRecord, Outcome, UnreadNote, WithdrawnNote
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_Document = tuple[str | None, str | None]  # its key and its patient


def read_notes(path: str | Path) -> list[Note]:
    """Read the notes in a file, or in every file under a folder, in the order in which they stand there.

    docs/check/records.md lists the formats. A note that cannot be read, or that the record has taken back,
    is named and counted in a logged warning. If none can be read, this raises `BiomtdnnError`.
    """
    return standing_notes(stream_notes(path), str(path))


def standing_notes(outcomes: Iterable[Outcome], name: str) -> list[Note]:
    """Keep the notes that nothing takes back, replaces or repeats. `name` is the export's, for messages."""
    found: list[FoundNote] = []
    withdrawn: list[WithdrawnNote] = []
    others, unread = Counter[str](), list[str]()
    for outcome in outcomes:
        match outcome:
            case FoundNote():
                found.append(outcome)
            case WithdrawnNote():
                log.warning("%s: left out, since %s", outcome.where, outcome.cause)
                withdrawn.append(outcome)
            case UnreadNote():
                unread.append(outcome.message)
            case OtherRecord():
                others[outcome.kind] += 1
    for message in unread if found else unread[1:]:
        log.warning("Not read: %s", message)
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in others.most_common())
    if not found and unread:
        start = f"None of {len(unread):,} notes and files can be read. " if unread[1:] else ""
        raise BiomtdnnError(start + unread[0])
    if not found and not withdrawn:
        remedy = "Notes are in FHIR DocumentReference and DiagnosticReport, and in HL7 MDM and ORU."
        raise BiomtdnnError(f"{name} holds no note{kinds and f', only {kinds}'}.", kinds and remedy)
    causes = old_versions(found, withdrawn)
    for place in sorted(causes):
        log.warning("%s: left out, since %s.", found[place].where, causes[place])
    kept = [one for place, one in enumerate(found) if place not in causes]
    _report(kept, name, len(unread), len(causes) + len(withdrawn), kinds)
    return [one.note for one in kept]


def old_versions(found: list[FoundNote], taken_back: list[WithdrawnNote]) -> dict[int, str]:
    """Say why each note that no longer stands is left out, by its place in `found`."""
    causes: dict[int, str] = {}
    withdrawn: defaultdict[_Document, list[WithdrawnNote]] = defaultdict(list)
    for note in taken_back:
        withdrawn[note.key, note.patient].append(note)
    versions: defaultdict[_Document, list[int]] = defaultdict(list)
    for place, one in enumerate(found):
        if one.key is None:
            continue
        notices = [*withdrawn.get((one.key, one.note.patient), ()), *withdrawn.get((one.key, None), ())]
        if notice := next((notice for notice in notices if _takes_back(notice, one)), None):
            causes[place] = f"{notice.where} takes it back"
        else:
            versions[one.key, one.note.patient].append(place)
    for one in [one for place, one in enumerate(found) if place not in causes]:
        for key in set(one.replaces) - {one.key}:
            causes |= dict.fromkeys(versions.pop((key, one.note.patient), ()), f"{one.where} replaces it")
    for places in versions.values():
        causes |= _outdated({place: found[place] for place in places})
    return causes


def _takes_back(notice: WithdrawnNote, one: FoundNote) -> bool:
    return notice.sent is None or one.sent is None or one.sent <= notice.sent


def _outdated(versions: dict[int, FoundNote]) -> dict[int, str]:
    """Say why each version of one document is not needed, if another repeats it or is a later one."""
    causes, copies, later = {}, dict[Note, FoundNote](), list[FoundNote]()
    for place in sorted(versions, key=lambda place: (versions[place].sent or 0, place), reverse=True):
        one = versions[place]
        if (copy := copies.setdefault(one.note, one)) is not one:
            causes[place] = f"{copy.where} repeats it"
        elif one.sent is not None:
            if newer := next((newer for newer in later if one.results <= newer.results), None):
                causes[place] = f"{newer.where} is a later version of it"
            else:
                later.append(one)
    return causes


def _report(kept: list[FoundNote], name: str, unread: int, left_out: int, other_kinds: str) -> None:
    first_with_id: dict[tuple[str | None, str | None], FoundNote] = {}
    for one in kept:
        if one.remarks:
            log.warning("%s: %s", one.where, " ".join(one.remarks))
        if (first := first_with_id.setdefault((one.note.patient, one.note.id), one)) is not one:
            log.warning("%s: it has the same id as %s. Both are kept.", one.where, first.where)
    in_part = sum(bool(one.remarks) for one in kept)
    counts = f"{len(kept):,} read ({in_part:,} in part), {unread:,} not read, {left_out:,} left out."
    others = other_kinds and f" It also holds {other_kinds}, which are not notes."
    log.log(
        logging.WARNING if unread or left_out or in_part else logging.INFO, "%s: %s%s", name, counts, others
    )
