"""Turns bytes into text by the encoding that they state, which is otherwise UTF-8."""

import base64
import io
import json
import re
from collections.abc import Iterator
from functools import partial

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.archives import SourceFile

MAX_DOCUMENT_BYTES = 64_000_000  # of one note, with any pictures in it
MAX_JSON_CHARACTERS = 256_000_000  # of a file or a line that is read whole, such as a Bundle

_STATED = re.compile(rb"<(?:\?xml|meta)\b[^<>]*?(?:encoding|charset) ?= ?[\"']?(?!utf-?16)([\w-]+)", re.I)
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def decode(data: bytes, charset: str | None = None) -> str:
    """Follow a byte-order mark, then `charset`, then the declaration of an XML or HTML document."""
    encoding: str = json.detect_encoding(data)
    if encoding == "utf-8":
        stated = _STATED.search(data[:2048]) if data[:256].lstrip().startswith(b"<") else None
        encoding = charset or (stated[1].decode() if stated else encoding)
    try:
        return require_text(data.decode(encoding))
    except (ValueError, LookupError):
        raise _not_text_error() from None


def require_text(text: str) -> str:
    if _NOT_TEXT.search(text):
        raise _not_text_error()
    return text


def _not_text_error() -> BiomtdnnError:
    return BiomtdnnError("it is not text in UTF-8, or in an encoding that it states.", "Export it as UTF-8.")


def decode_base64(data: str) -> bytes:
    """Decode it whole, even if it is wrapped, lacks its padding or was encoded piece by piece."""
    pieces = re.split("=+", "".join(data.split()))
    try:
        return b"".join(base64.b64decode(one + "=" * (-len(one) % 4), b"-_", validate=True) for one in pieces)
    except ValueError:
        raise BiomtdnnError("its content is not valid base64.", "Export it again.") from None


def numbered_lines(file: SourceFile) -> Iterator[tuple[int, str]]:
    """Yield each line. A bad byte is kept as a surrogate, so that it spoils only its own note."""
    with file.open() as stream:
        text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape")
        try:
            for number, line in enumerate(iter(partial(text.readline, MAX_JSON_CHARACTERS + 1), ""), 1):
                if len(line) > MAX_JSON_CHARACTERS:
                    raise BiomtdnnError(f"line {number} is over {MAX_JSON_CHARACTERS:,} characters long.")
                yield number, line.removeprefix("\ufeff")  # files joined with `cat` keep their marks
        except UnicodeError:
            raise _not_text_error() from None
