"""Splits HL7 v2 text into messages and fields, and undoes their escapes."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import hl7

from biomtdnn.data.notes.decoding import MAX_DOCUMENT_BYTES, decode, require_text
from biomtdnn.errors import BiomtdnnError

STARTS_AS_HL7 = re.compile(r"\s*+(?:MSH|FHS|BHS)([^\w\s])[^\w\s]{3,5}\1")
_FRAMING = "\x0b\x1c\r\n"  # a capture from the wire keeps these around each message
_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # from a terminal's log; before a segment, it would hide that segment
_HEADER = re.compile(r"\s*+(?:MSH|FHS|BHS|BTS|FTS)(?:\||[^\w\s]{4}|$)")  # of a message, or around a batch
_FORMATTING = {
    "H": "",
    "N": "",
    ".br": "\n",
    ".ce": "\n",
    ".fi": "",
    ".nf": "",
    ".in": "",
    ".ti": "",
    ".sk": " ",
}
_ESCAPED = r"(?P<code>[FSTREHN]|\.[a-z]{2})(?: ?[+-]?\d+)?|X(?P<hex>(?:[0-9A-Fa-f]{2})+)"


def split_messages(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Yield each message, with a carriage return between its segments, after the number of its first line."""
    start, size, pieces = 0, 0, list[str]()
    segment_start = re.compile("")
    for number, written in lines:
        line = _COLOUR.sub("", written).strip(_FRAMING)
        if _HEADER.match(line):
            if pieces:
                yield start, "".join(pieces).rstrip("\n")
            line = line.lstrip()
            start, size, pieces = number, 0, [line] if line.startswith("MSH") else []
            segment_start = re.compile(rf"\s*[A-Z][A-Z\d]{{2}}{re.escape(line[3:4])}")
        elif pieces and segment_start.match(line):
            line = line.lstrip()
            while pieces[-1] == "\n":
                pieces.pop()
            pieces.append(line[4:] if line.startswith("ADD") else f"\r{line}")  # ADD goes on with a segment
        elif pieces:  # senders leave line breaks in a note's text unescaped
            pieces.append(f"\n{line}")
        elif line.strip(" \x1a"):  # a message that has lost its header, which is then refused
            start, pieces = number, [line]
        if (size := size + len(line)) > MAX_DOCUMENT_BYTES:
            raise BiomtdnnError(
                f"the message on line {start} is over {MAX_DOCUMENT_BYTES:,} characters long."
            )
    if pieces:
        yield start, "".join(pieces).rstrip("\n")


def parse_message(text: str) -> list["Hl7Segment"]:
    fields = text.partition("\r")[0].split(text[3]) if STARTS_AS_HL7.match(text) else []
    if not fields or len(fields[1]) < 4 or len(set(fields[1])) < len(fields[1]):
        raise BiomtdnnError("the message does not start with a whole MSH segment.", "Export it again.")
    stated = re.match(r"(?:ISO.?)?8859.(\d+)", "".join(fields[17:18]))  # MSH-18
    charset = f"iso8859-{stated[1]}" if stated else "utf-8"
    if stated and re.search("[\udc80-\udcff]", text):
        # Senders that state Latin-1 mostly run Windows, whose own form of it has more signs.
        text = decode(text.encode(errors="surrogateescape"), "cp1252" if stated[1] == "1" else charset)
    return [Hl7Segment(segment, charset) for segment in hl7.parse(require_text(text))]


class Hl7Segment:
    """One segment of an HL7 v2 message, whose fields are numbered as in the standard."""

    def __init__(self, segment: hl7.Segment, charset: str) -> None:
        self._segment, self._charset = segment, charset
        self.name = str(segment[0])
        _, self._field, self._repeat, self._component, self._subcomponent = segment.separators

    def texts(self, field: int) -> list[str]:
        """Return each repetition whole, since senders leave the ^ and & of free text unescaped."""
        return [self._unescape(one) for one in self._repetitions(field)]

    def components(self, field: int) -> list[list[str]]:
        """Return the components of each repetition."""
        repetitions = (one.split(self._component) for one in self._repetitions(field))
        return [[self._unescape(part).strip() for part in parts] for parts in repetitions]

    def value(self, field: int, component: int = 1) -> str:
        return "".join(self.components(field)[0][component - 1 : component])

    def _repetitions(self, field: int) -> list[str]:
        written = str(self._segment[field]) if field < len(self._segment) else ""
        return [""] if written == '""' else written.split(self._repeat)

    def _unescape(self, text: str) -> str:
        """Undo the escapes, and leave an unknown one as it is. The library's own would log the text."""
        escape = self._segment.esc
        if escape not in text:
            return text
        signs = {"F": self._field, "S": self._component, "T": self._subcomponent, "R": self._repeat}
        meanings = _FORMATTING | signs | {"E": escape, ".sp": "\n\n"}

        def meaning(found: re.Match[str]) -> str:
            if not found["hex"]:
                return meanings.get(found["code"], found[0])
            with suppress(UnicodeError, LookupError):
                return bytes.fromhex(found["hex"]).decode(self._charset).replace("\0", "")
            return found[0]

        # One character of UTF-8, or one line break, may be written as several escapes in a row.
        mark = re.escape(escape)
        run = rf"(?:{mark}X(?:[0-9A-Fa-f]{{2}})+{mark}){{2,}}|{mark}(?:{_ESCAPED}){mark}"
        joined = re.sub(run, lambda found: found[0].replace(f"{escape}{escape}X", ""), text)
        return re.sub(r"\r\n?", "\n", re.sub(rf"{mark}(?:{_ESCAPED}){mark}", meaning, joined))
