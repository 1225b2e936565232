"""Takes the markup out of a summary that a language model wrote as Markdown or HTML."""

import re

_BLOCK_TAG = re.compile(r"<(/?)(br|p|div|ul|ol|li|h[1-6])(?: [^<>\n]{0,80})?/?>", re.IGNORECASE)
_FENCE = re.compile(r"^```\w{0,12}(?=[ \t\r]*$)", re.MULTILINE)
_BAR_ROW = re.compile(r"^[ \t]*\|.*", re.MULTILINE)
# A colon that a heading left on the next line, a list's letter, or the end of an earlier line's emphasis.
_STRAY_OPENING = re.compile(r"(?:(?::(?:\*\*)?|\*\*|\(?[a-h]\))\s+){1,3}(?=\S)")
# "[**Name**]" marks a removed name, and a row of stars or underscores a blank.
_BOLD = re.compile(r"(?<![\[*])\*\*(?![\]*])")
_BOTH = re.compile(r"(?<![\w*\[])\*{3}([^\W_][^*]{0,200}[^\s*])\*{3}(?![\w*])")  # bold and italic
_EMPHASIS = re.compile(r"(?<![\w*\[])(\*|__?)([^\W_](?:[^*_]{0,200}[^\s*_])?)\1(?![\w*])")


def with_plain_breaks(text: str) -> str:
    """Write each tag that parts lines as plain text of the same length, so that offsets stay the same."""
    if "<" in text:
        text = _BAR_ROW.sub(lambda row: _BLOCK_TAG.sub(lambda tag: ",".ljust(len(tag[0])), row[0]), text)
        text = _BLOCK_TAG.sub(_plain_break, text)
    return _FENCE.sub(lambda fence: " " * len(fence[0]), text)


def _plain_break(tag: re.Match[str]) -> str:
    is_closing, name = bool(tag[1]), tag[2].lower()
    if name[0] == "h" and not is_closing:
        return "\n## ".rjust(len(tag[0]))
    if name == "li":
        return ("" if is_closing else "\n- ").rjust(len(tag[0]))
    return "\n".rjust(len(tag[0]))


def first_word(flat: str, start: int, end: int) -> int:
    """Return where a sentence starts, after any marks that are no part of it."""
    stray = _STRAY_OPENING.match(flat, start, end)
    return stray.end() if stray else start


def without_emphasis(text: str) -> str:
    return " ".join(_EMPHASIS.sub(r"\2", _BOLD.sub("", _BOTH.sub(r"\1", text))).split())
