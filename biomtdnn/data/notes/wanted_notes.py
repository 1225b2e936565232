"""Streams an export, keeps the notes of certain patients or with certain ids, and accounts for the rest."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from typing import Any, NamedTuple

from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote, Outcome, UnreadNote, WithdrawnNote
from biomtdnn.data.notes.reading import old_versions
from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

MOST_NAMED = 100  # notes of each kind, in a report or for one record. The log names them all.
MAX_HELD_CHARACTERS = 2_000_000_000


class PickedNotes(NamedTuple):
    """The notes that a summary is checked against, and a sentence on each that is lacking from them."""

    notes: tuple[Note, ...]
    missing: tuple[str, ...]


class WantedNotes:
    """The part of an export that some summaries need. `name` is the export's, for messages."""

    def __init__(self, outcomes: Iterable[Outcome], patients: Set[str], ids: Set[str], name: str) -> None:
        self._patients, self._ids, self._counts = patients, ids, Counter[str]()
        self._unread: defaultdict[str | None, list[str]] = defaultdict(list)  # by patient
        found, withdrawn = self._sift(outcomes, name)
        causes = old_versions(found, withdrawn)
        keys = {one.key for one in found if self._is_wanted(one.note)} - {None}
        self._left_out = [
            f"{one.where}: left out, since {one.cause}"
            for one in withdrawn
            if one.patient in patients or one.key in keys or (one.key or "").partition("/")[2] in ids
        ]
        self._of_patient: defaultdict[str | None, list[FoundNote]] = defaultdict(list)
        self._with_id: defaultdict[str | None, list[FoundNote]] = defaultdict(list)
        for place, one in enumerate(found):
            if self._is_wanted(one.note) and place in causes:
                self._left_out.append(f"{one.where}: left out, since {causes[place]}.")
            elif self._is_wanted(one.note):
                self._of_patient[one.note.patient].append(one)
                self._with_id[one.note.id].append(one)
        self._in_part = [_remark(one) for own in self._of_patient.values() for one in own if one.remarks]
        for message in (*self._left_out, *self._in_part):
            log.warning("%s", message)

    def _is_wanted(self, note: Note) -> bool:
        return note.patient in self._patients or note.id in self._ids

    def _sift(self, outcomes: Iterable[Outcome], name: str) -> tuple[list[FoundNote], list[WithdrawnNote]]:
        found, withdrawn, held, first_fault = list[FoundNote](), list[WithdrawnNote](), 0, ""
        for one in outcomes:
            match one:
                case FoundNote(note):
                    self._counts.update(in_export=1, without_patient=int(note.patient is None))
                    if self._is_wanted(note):
                        found.append(one)
                        if (held := held + len(note.text)) > MAX_HELD_CHARACTERS:
                            problem = f"The table needs over {MAX_HELD_CHARACTERS:,} characters of notes."
                            raise BiomtdnnError(problem, "Split the table.")
                    elif one.replaces and self._ids:  # perhaps a note that is wanted by its id
                        found.append(replace(one, note=replace(note, text="")))
                case WithdrawnNote():
                    self._counts["in_export"] += 1
                    withdrawn.append(one)
                case UnreadNote():
                    first_fault = first_fault or one.message
                    self._add_unread(one)
        if not self._counts["in_export"]:
            raise BiomtdnnError(f"{name} holds no note that can be read.", first_fault)
        return found, withdrawn

    def _add_unread(self, note: UnreadNote) -> None:
        if note.patient is not None and note.patient not in self._patients and not self._ids:
            self._counts["not_read_of_other_patients"] += 1
            return
        log.warning("Not read: %s", note.message)
        self._unread[note.patient].append(note.message)

    def of_patient(self, patient: str) -> PickedNotes:
        own, unread = self._of_patient.get(patient, []), self._unread.get(patient, [])
        if not own and unread:
            raise BiomtdnnError(f"No note of this patient can be read. {unread[0]}")
        if not own:
            hint = (
                "Notes that name no patient are picked by note_id." if self._counts["without_patient"] else ""
            )
            raise BiomtdnnError("The export has no note of this patient that still stands.", hint)
        missing = [*(f"Not read: {one}" for one in unread), *(_remark(one) for one in own if one.remarks)]
        if len(missing) > MOST_NAMED:
            missing[MOST_NAMED:] = [f"So are {len(missing) - MOST_NAMED:,} more, in whole or in part."]
        if count := len(self._unread.get(None, ())):
            missing.append(f"Unread notes or files that name no patient, and may be this one's: {count:,}.")
        return PickedNotes(_with_own_ids(own), tuple(missing))

    def with_ids(self, ids: Sequence[str], patient: str | None) -> PickedNotes:
        """Give the notes with these ids. One that the export puts under another patient is refused."""
        own: list[FoundNote] = []
        for id in dict.fromkeys(ids):
            named = self._with_id.get(id, [])
            fitting = [one for one in named if patient in (None, one.note.patient)]
            fitting = fitting or [one for one in named if one.note.patient is None]
            if not named:
                problem = "The export has no note with this note_id that can be read and still stands."
                raise BiomtdnnError(problem, "A file's id is its path in the folder, such as visit.txt.")
            if not fitting:
                raise BiomtdnnError("The note with this note_id is another patient's.")
            owners = {one.note.patient for one in fitting}
            if fitting[1:] and (len(owners) > 1 or None in owners):
                problem = f"{fitting[0].where} and {fitting[-1].where} both have this note_id."
                raise BiomtdnnError(problem, "Give the row and the notes their patient.")
            own += fitting
        if len({one.note.patient for one in own} - {None}) > 1:
            raise BiomtdnnError("The notes with these ids are of several patients.")
        return PickedNotes(_with_own_ids(own), tuple(_remark(one) for one in own if one.remarks))

    def report(self) -> dict[str, Any]:
        """Count the export's notes, and name the first that the table may need and cannot have whole."""
        unread = [message for own in self._unread.values() for message in own]
        named = {"not_read": unread, "read_in_part": self._in_part, "left_out": self._left_out}
        counts = {name: self._counts[name] for name in ("in_export", "not_read_of_other_patients")}
        counts |= {"kept": sum(map(len, self._of_patient.values()))}
        counts |= {name: len(messages) for name, messages in named.items()}
        return counts | {"named": {name: messages[:MOST_NAMED] for name, messages in named.items()}}


def _remark(one: FoundNote) -> str:
    return f"{one.where}: {' '.join(one.remarks)}"


def _with_own_ids(found: list[FoundNote]) -> tuple[Note, ...]:
    """Tell apart notes with one id, such as a document and its addendum, since evidence names its note."""
    taken, notes = set[str](), []
    for one in found:
        id, number = str(one.note.id), 1
        while id in taken:
            id = f"{one.note.id}#{(number := number + 1)}"
        taken.add(id)
        notes.append(replace(one.note, id=id))
    return tuple(notes)
