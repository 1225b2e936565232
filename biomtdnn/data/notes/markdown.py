"""Reads Markdown. Signs that mean something in a note stay: "+ cough", "> 5 mm" and "2*3 cm"."""

import re

from markdown_it import MarkdownIt

from biomtdnn.data.notes.html import NO_TAG, read_html
from biomtdnn.data.notes.markup import OWN_MARK
from biomtdnn.data.notes.outcomes import FoundNote

# "reference" would drop a turn such as "[Patient]: No.", and "table" the cells past its header's width.
# Tables and underlined headings stay as they were written, which `biomtdnn.text` reads.
_LEFT_AS_WRITTEN = ["blockquote", "code", "hr", "html_block", "lheading", "reference", "table"]
# At its limit of nesting the parser drops text without a word, so Python's own limit must come first.
_PARSER = MarkdownIt("js-default", {"html": True, "breaks": True, "maxNesting": 10_000})
_PARSER.disable(_LEFT_AS_WRITTEN)
_TIMES = re.compile(r"(?<=[^\W_])\*(?=\d)")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_ROW = re.compile(r"^\|.*", re.MULTILINE)


def read_markdown(text: str) -> FoundNote:
    text = _ROW.sub(lambda row: re.sub(r"<br ?/?>", "; ", row[0]), _COMMENT.sub("", text))
    tokens = _PARSER.parse(_TIMES.sub("&#42;", NO_TAG.sub("&lt;", text)))
    for token in tokens:
        if token.type in ("list_item_open", "heading_open"):
            token.attrSet(OWN_MARK, token.info + token.markup)
    return read_html(_PARSER.renderer.render(tokens, _PARSER.options, {}))
