"""Finds the files of an export, and hands each to the reader for its format."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path

from biomtdnn.data.notes.decoding import MAX_DOCUMENT_BYTES, numbered_lines
from biomtdnn.data.notes.documents import STARTS_AS_CDA, STARTS_AS_XHTML, read_document, require_words
from biomtdnn.data.notes.fhir import is_fhir, read_fhir
from biomtdnn.data.notes.hl7_messages import STARTS_AS_HL7
from biomtdnn.data.notes.hl7_notes import read_hl7
from biomtdnn.data.notes.json_values import json_values
from biomtdnn.data.notes.note_tables import read_note_table, starts_as_note_table
from biomtdnn.data.notes.outcomes import FoundNote, Outcome, UnreadNote, attempt
from biomtdnn.data.notes.whisper import read_whisper, whisper_segments
from biomtdnn.data.tables.rows import MAX_ROW_CHARACTERS
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

MAX_PACKING = 200  # times its size that a zip or a gzip may unpack to, once that is over MAX_DOCUMENT_BYTES

_TABLES = (".csv", ".tsv", ".psv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_STARTS_AS_JSON = re.compile(r'\s*+(?:\[\s*+)?\{\s*+"')
_HL7_XML_OR_FHIR = re.compile(r"ClinicalDocument|urn:hl7-org:|http://hl7\.org/fhir")
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^/.]|~\$|__MACOSX\b|thumbs\.db$|desktop\.ini$)", re.IGNORECASE)
_HL7_FURTHER_DOWN = re.compile(r"[\r\n]MSH\|\^~")
_VALUES_TO_TELL = 20  # a broken first line does not hide what a file is


def stream_notes(path: str | Path) -> Iterator[Outcome]:
    """Yield what becomes of each note in a file or folder, and hold none of them.

    A later message can take back an earlier note, so pass the outcomes through `standing_notes`.
    """
    source = SourceFile.at(path)
    if not (source.path.is_dir() or source.path.is_file()):
        raise BiomtdnnError(f"There is no file or folder at {source.path}.")
    folder = source.path if source.path.is_dir() else source.path.parent
    for place in _paths_in(source.path) if source.path.is_dir() else [source.path]:
        if isinstance(place, UnreadNote):
            yield place
            continue
        try:
            for file in _unpacked(replace(source, path=place)):
                yield from _read_file(file, file.full_path.relative_to(folder).as_posix())
        except BiomtdnnError as error:
            yield UnreadNote(str(error))


def _paths_in(folder: Path) -> Iterator[Path | UnreadNote]:
    try:
        paths = sorted(path for path in folder.iterdir() if not _HIDDEN.search(path.name))
        kinds = [(path.is_file(), path.is_dir() and not path.is_symlink()) for path in paths]
    except OSError as error:
        yield UnreadNote(f"Cannot read {folder}: {error.strerror}.")
        return
    for path, (is_file, is_folder) in zip(paths, kinds, strict=True):
        if is_folder:
            yield from _paths_in(path)
        else:
            yield (
                path
                if is_file
                else UnreadNote(f"{path} is no file, or is a link to a folder. Name its target.")
            )


def _unpacked(file: SourceFile) -> list[SourceFile]:
    """Return a zip's members, or else the file. Refuse a bomb before any of it is held."""
    is_zip = file.name.lower().endswith(".zip")
    members = file.members(bounded=True) if is_zip else [file]
    if not is_zip and not _is_gzip(file):
        return members
    left = max(MAX_DOCUMENT_BYTES, MAX_PACKING * file.path.stat().st_size)
    for member in members:
        with member.open() as stream:
            while chunk := stream.read(1 << 20):
                if (left := left - len(chunk)) < 0:
                    problem = f"{file} unpacks to more than {MAX_PACKING} times its size."
                    raise BiomtdnnError(problem, "If you trust it, unpack it and name the folder.")
    return sorted((member for member in members if not _HIDDEN.search(member.member)), key=str)


def _is_gzip(file: SourceFile) -> bool:
    with file.open() as stream:  # which unpacks a gzip whatever its name, and then cannot seek
        return not stream.seekable()


def _read_file(file: SourceFile, name: str) -> Iterator[Outcome]:
    count = 0
    try:
        for outcome in _outcomes(file, name):
            count += 1
            yield _completed(outcome, file, name, count)
    except BiomtdnnError as error:
        message = str(error) if str(file) in error.problem else f"{file}: {error}"
        yield UnreadNote(f"{message} The rest of the file is not read." if count else message)
    else:
        if not count:
            yield UnreadNote(f"{file} holds no note.")


def _completed(outcome: Outcome, file: SourceFile, name: str, number: int) -> Outcome:
    """Give a note its file's name where it has none of its own, and refuse one that is too long."""
    if not isinstance(outcome, FoundNote):
        return outcome
    note, where = outcome.note, outcome.where or str(file)
    if len(note.text) > MAX_ROW_CHARACTERS:
        problem = f"{where}: its text is past the limit of {MAX_ROW_CHARACTERS:,} characters."
        return UnreadNote(problem, note.patient)
    if where == str(file):  # the file is this one note
        note = replace(note, id=note.id or name, title=note.title or file.stem)
    return replace(outcome, note=note if note.id else replace(note, id=f"{name}#{number}"), where=where)


def _outcomes(file: SourceFile, name: str) -> Iterator[Outcome]:
    if not (start := file.head()):
        raise BiomtdnnError("it is empty.", "Export it again.")
    head = start.decode(json.detect_encoding(start), "ignore")
    is_xml_table = file.suffix == ".xml" and not (
        STARTS_AS_CDA.match(head) or STARTS_AS_XHTML.match(head) or _HL7_XML_OR_FHIR.search(head)
    )
    if STARTS_AS_HL7.match(head):
        yield from read_hl7(numbered_lines(file), str(file))
    elif file.suffix in (".json", ".jsonl", ".ndjson") or _STARTS_AS_JSON.match(head):
        yield from _read_json(file, name)
    elif file.suffix in _TABLES or is_xml_table or starts_as_note_table(head):
        yield from read_note_table(file, name)
    elif file.suffix == ".hl7" or _HL7_FURTHER_DOWN.search(head):
        raise BiomtdnnError("it does not start with an MSH segment.", "Remove what stands before the first.")
    elif file.suffix == ".zip":
        raise BiomtdnnError("it is a zip inside a zip.", "Unpack the outer one and name the folder.")
    else:
        with file.open() as stream:
            content = stream.read(MAX_DOCUMENT_BYTES + 1)
        kind = "" if file.suffix[1:].isdigit() else file.suffix  # "note.2024.03.04" has no suffix
        yield attempt(str(file), partial(read_document, content, kind))


def _read_json(file: SourceFile, name: str) -> Iterator[Outcome]:
    values = json_values(file)
    top = []
    for where, value in islice(values, _VALUES_TO_TELL):
        top.append((where, value))
        if not isinstance(value, BiomtdnnError):
            break
    first = top[-1][1]
    if not (isinstance(first, BiomtdnnError) or is_fhir(first) or whisper_segments(first) is not None):
        yield from read_note_table(file, name)
        return
    for where, value in chain(top, values):
        if isinstance(value, BiomtdnnError):
            yield UnreadNote(str(value))
        elif whisper_segments(value) is None:
            yield from read_fhir(value, where)
        else:
            yield attempt(where, partial(_read_transcript, value, where))


def _read_transcript(value: object, where: str) -> FoundNote:
    return replace(require_words(read_whisper(value)), where=where)
