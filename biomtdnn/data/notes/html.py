"""Reads HTML and XHTML as a browser shows them. Nothing is fetched, and no declared entity is resolved."""

import re
from typing import Any

import lxml.etree
import lxml.html

from biomtdnn.data.notes.markup import STRUCK_OUT, markup_text
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.outcomes import FoundNote
from biomtdnn.errors import BiomtdnnError

_BLOCKS = "html|head|body|div|p|pre|h[1-6]|table|ul|ol|li|section|article"
_TAGS = f"{_BLOCKS}|br|hr|tr|td|th|thead|tbody|span|font|strong|em|su[bp]|del|ins|strike|img|input|[abisu]"
STARTS_AS_HTML = re.compile(rf"\s*<(?:!doctype html|!--|(?:{_BLOCKS}|meta|style)(?:>|\s+[\w:-]+=))", re.I)
HOLDS_HTML = re.compile(rf"<br ?/?>|</(?:{_BLOCKS}|span|font|strong|em|[biu])>", re.IGNORECASE)
# The "<" of "<LLN" or "<doctor>", which a parser would take for a tag and drop with the words after it.
NO_TAG = re.compile(rf"<(?!!--|/?(?:{_TAGS})(?:\s*/?>|\s+[\w:-]+=))(?=[a-z/!?])", re.IGNORECASE)

_UNCLOSED = re.compile(r"<(?=[a-z][^<>\"'=]*(?:<|\Z))", re.IGNORECASE)
# The parser drops what follows "</html>", and XHTML's "<script/>" would swallow the rest.
_TROUBLE = re.compile(r"</(?:html|body)\s*>|<(?:title|script|style|textarea|iframe)\b[^<>]*/>", re.IGNORECASE)
_NO_TEXT = {"title", "script", "style", "template", "noscript", "iframe", "svg", "button", "xml"}
_UNSEEN = re.compile(r"line-through|display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_CLASS_SELECTOR = re.compile(r"\s*\w*\.([\w-]+)\s*")


def read_html(text: str) -> FoundNote:
    if "<!ENTITY" in text:
        raise BiomtdnnError("it declares XML entities, which are never resolved.", "Remove its DOCTYPE.")
    parser = lxml.html.HTMLParser(encoding="utf-8", remove_comments=True, no_network=True, huge_tree=True)
    root = lxml.etree.fromstring(_UNCLOSED.sub("&lt;", _TROUBLE.sub("", text)).encode() or b" ", parser)
    if parser.error_log.filter_from_fatals():  # it has stopped part of the way through
        raise BiomtdnnError("its HTML is too broken, or nested too deeply, to be read whole.")
    if root is None:
        return FoundNote(Note(""))
    title = " ".join(root.findtext(".//title", "").split())
    struck = _struck_classes(root)
    unseen = [element for element in root.iterdescendants("*") if _is_unseen(element, struck)]
    remarks = (STRUCK_OUT,) if any(element.text_content().strip() for element in unseen) else ()
    unchosen = root.xpath(".//option[not(@selected)]")
    for element in {*unseen, *unchosen, *root.iterdescendants(*_NO_TEXT)}:
        element.drop_tree()
    return FoundNote(Note(markup_text(root), title=title or None), remarks=remarks)


def read_text_with_tags(text: str) -> FoundNote:
    """Read plain text that has a few tags in it. Its own line breaks count too."""
    lines = re.sub(r"(?i)(<br ?/?>)\r?\n", r"\1", NO_TAG.sub("&lt;", text))
    return read_html(f'<div style="white-space: pre">{lines}</div>')


def _struck_classes(root: Any) -> set[str]:
    """Find the classes that a style sheet strikes out, as editors do for text that was corrected."""
    rules = (rule.rpartition("{") for style in root.iter("style") for rule in (style.text or "").split("}"))
    selectors = (one for head, _, body in rules if "line-through" in body for one in head.split(","))
    return {found[1] for one in selectors if (found := _CLASS_SELECTOR.fullmatch(one.removeprefix("<!--")))}


def _is_unseen(element: Any, struck: set[str]) -> bool:
    if element.tag in ("del", "s", "strike") or element.get("hidden") is not None:
        return True
    return bool(_UNSEEN.search(element.get("style", "")) or struck & set(element.get("class", "").split()))
