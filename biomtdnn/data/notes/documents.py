"""Reads one whole document, from a file or from inside a message, by the reader for its format."""

import re
from collections.abc import Callable
from email.message import Message
from typing import NamedTuple

from biomtdnn.data.notes.captions import STARTS_AS_CAPTIONS, read_captions
from biomtdnn.data.notes.cda import read_cda
from biomtdnn.data.notes.decoding import MAX_DOCUMENT_BYTES, decode
from biomtdnn.data.notes.docx import read_docx
from biomtdnn.data.notes.html import HOLDS_HTML, STARTS_AS_HTML, read_html, read_text_with_tags
from biomtdnn.data.notes.markdown import read_markdown
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import ZIP_START


class _TextFormat(NamedTuple):
    names: tuple[str, ...]  # suffixes and media types
    start: re.Pattern[str] | None  # how its content starts, which counts for more than a name
    read: Callable[[str], FoundNote]


def _read_plain(text: str) -> FoundNote:
    return read_text_with_tags(text) if HOLDS_HTML.search(text) else FoundNote(Note(text))


_XML_PROLOGUE = r"\s*+(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)\s*)*+"
STARTS_AS_CDA = re.compile(rf"{_XML_PROLOGUE}<(?:\w+:)?ClinicalDocument\b", re.DOTALL)
STARTS_AS_XHTML = re.compile(rf"{_XML_PROLOGUE}<html\b", re.DOTALL)
_FORMATS = (
    _TextFormat(
        (".xml", ".cda", ".ccda", ".ccd", "text/xml", "application/xml", "application/cda+xml"),
        STARTS_AS_CDA,
        lambda text: read_cda(text, read_document),
    ),
    _TextFormat((".vtt", ".srt", "text/vtt", "application/x-subrip"), STARTS_AS_CAPTIONS, read_captions),
    _TextFormat((".xhtml", "application/xhtml", "application/xhtml+xml"), STARTS_AS_XHTML, read_html),
    _TextFormat((".md", ".markdown", "text/markdown", "text/x-markdown"), None, read_markdown),
    _TextFormat((".html", ".htm", "text/html"), STARTS_AS_HTML, read_html),
    _TextFormat(("", ".txt", ".text", "text/plain"), None, _read_plain),
)
_BINARY_STARTS = {
    b"%PDF-": "a PDF",
    b"{\\rtf": "RTF",
    b"\xd0\xcf\x11\xe0": "in Word's old format, or has a password",
    **dict.fromkeys((b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*"), "a picture"),
}
_TEXT_STARTS = {"%PDF-": "a PDF", "JVBERi0": "a PDF", "{\\rtf": "RTF", "e1xydGY": "RTF"}  # also in base64
_REMEDY = "Export it as text, HTML or DOCX."


def read_document(data: bytes, kind: str) -> FoundNote:
    """Read a document whose `kind` is a file's suffix or a media type, or "" if nothing says what it is."""
    if len(data) > MAX_DOCUMENT_BYTES:
        raise BiomtdnnError(f"it is past the limit of {MAX_DOCUMENT_BYTES:,} bytes for one note.")
    if name := next((name for start, name in _BINARY_STARTS.items() if data.startswith(start)), None):
        raise BiomtdnnError(f"it is {name}, which is not read.", _REMEDY)
    if data.startswith(ZIP_START) or kind == ".docx":
        return require_words(read_docx(data))
    header = Message()
    header["Content-Type"] = kind
    name = kind.partition(";")[0].strip().lower()
    if not _choose(data[:4096].decode("utf-8-sig", "ignore"), name):
        raise BiomtdnnError(f"its type, {describe_type(name)}, is not read.", _REMEDY)
    return require_words(read_text(decode(data, header.get_content_charset()), name))


def read_text(text: str, name: str = "") -> FoundNote:
    """Read text in any of the formats, or give it back as it is if it is plain."""
    opening = text[:100].lstrip()
    if kind := next((kind for start, kind in _TEXT_STARTS.items() if opening.startswith(start)), None):
        raise BiomtdnnError(f"it is {kind}, which is not read.", _REMEDY)
    return (_choose(text, name) or _FORMATS[-1]).read(text)


def _choose(text: str, name: str) -> _TextFormat | None:
    named = next((one for one in _FORMATS if name in one.names), None)
    shown = next((one for one in _FORMATS if one.start and one.start.match(text)), None)
    # Markdown may well start with a tag, and XML with a comment.
    is_weak = shown is not None and shown.start is STARTS_AS_HTML and named not in (None, _FORMATS[-1])
    return named if is_weak else shown or named


def describe_type(kind: str) -> str:
    """Name a suffix or a media type in a message, unless the field holds something else."""
    kind = kind.partition(";")[0].strip()
    return kind if re.fullmatch(r"[\w+/.-]{1,80}", kind) else "of unknown kind"


def require_words(found: FoundNote) -> FoundNote:
    if not found.note.text.strip():
        raise BiomtdnnError(" ".join(["it holds no text.", *found.remarks]))
    return found
