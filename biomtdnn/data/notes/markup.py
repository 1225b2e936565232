"""Writes a tree of HTML elements as the plain text that `biomtdnn.text` reads best.

Headings start with "##", items with "-" or their number, and a table's cells stand between bars.
HTML, Markdown, DOCX and C-CDA all come through here.
"""

import re
from collections.abc import Iterator
from typing import Any

from biomtdnn.errors import BiomtdnnError

OWN_MARK = "data-written-mark"  # an attribute: the mark that a heading or an item had in its source
STRUCK_OUT = "Its struck-out or hidden text is left out."
MAX_TABLE_CHARACTERS = 16_000_000  # a merged cell is repeated, so a small table could grow without end

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = {"p", "pre", "blockquote", "section", "article", "header", "footer", "dl", "hr", "fieldset"}
_LINES = {"div", "dt", "dd", "tr", "td", "th", "caption", "legend", "address", "center", "figcaption"}
_LINES |= {"summary", "details", "main", "aside", "nav", "form", "textarea"}
_SPACE = re.compile(r"[ \t\r\n\f]+")
_KEEPS_LINES = re.compile(r"white-space\s*:\s*(?:pre|break-spaces)", re.IGNORECASE)
_TITLE = re.compile(r"[^\W\d_]+(?:[ /&,'-]+[^\W\d_]+){0,5}")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\ufeff")) | {0xA0: " "}
_WIDEST_SPAN = 100  # columns
_LONGEST_CELL = 300  # characters; two columns with a longer cell lay out a page, and are no table of data


def markup_text(root: Any) -> str:
    """Return the text of an element of lxml or ElementTree."""
    page = _Page()
    page.write_children(root)
    return page.finish()


def bar_row(cells: list[str]) -> str:
    return f"| {' | '.join(cell.replace('|', '¦') for cell in cells)} |"


class _Page:
    def __init__(self, marks_bold: bool = True) -> None:
        self._lines: list[str] = []
        self._pieces: list[str] = []  # of the line being written
        self._indent = self._mark = ""  # of the open item; its mark goes on its first line
        self._marks_bold, self._is_bold, self._is_all_bold = marks_bold, False, True
        self._keeps_lines = False

    def finish(self) -> str:
        self._end_line()
        return "\n".join(self._lines).strip("\n")

    def write_children(self, element: Any) -> None:
        self._write(element.text)
        number = _number(element.get("start"), 1)
        for child in element:
            if child.tag == "li":
                number = _number(child.get("value"), number)
                self._write_item(child, f"{number}." if element.tag == "ol" else "-")
                number += 1
            elif isinstance(child.tag, str):  # not a comment
                self._write_element(child)
            self._write(child.tail)

    def _write_element(self, element: Any) -> None:
        tag = element.tag
        if tag == "br":
            self._end_line() if "".join(self._pieces).strip() else self._end_paragraph()
        elif tag in _HEADINGS:
            self._write_heading(element)
        elif tag == "table":
            self._write_table(element)
        elif tag == "input":
            self._write(_input_text(element))
        elif tag in ("sup", "sub") and not len(element):
            self._write(self._raised(element.text or "") if tag == "sup" else element.text)
        else:
            is_apart = tag in _PARAGRAPHS or tag in ("ul", "ol")
            end = self._end_paragraph if is_apart else self._end_line if tag in _LINES else lambda: None
            before = self._is_bold, self._keeps_lines
            end()
            self._is_bold |= tag in ("b", "strong")
            self._keeps_lines |= tag in ("pre", "textarea") or bool(
                _KEEPS_LINES.search(element.get("style", ""))
            )
            self.write_children(element)
            end()
            self._is_bold, self._keeps_lines = before

    def _raised(self, text: str) -> str:
        """Keep a power or a footnote's number from joining the number before it: 10^9, but m2 and 1st."""
        is_area = text in ("2", "3") and "".join(self._pieces[-1:]).endswith("m")
        return f"^{text}" if re.match(r"[-\u2212]?\d", text) and not is_area else text

    def _write_heading(self, element: Any) -> None:
        self._end_paragraph()
        if title := " ".join(_inner_text(element).split()):
            # A single "#" starts an entry of a problem list.
            self._write(f"{element.get(OWN_MARK) or '#' * min(_HEADINGS[element.tag] + 1, 6)} {title}")
        self._end_paragraph()

    def _write_item(self, item: Any, mark: str) -> None:
        self._end_line()
        outer = self._indent
        self._mark = f"{outer}{item.get(OWN_MARK) or mark} "
        self._indent = " " * len(self._mark)
        self.write_children(item)
        self._end_line()
        self._indent, self._mark = outer, ""

    def _write_table(self, table: Any) -> None:
        self._end_paragraph()
        rows = list(_rows(table))
        if _is_layout(table, rows):
            self.write_children(table)
        else:
            for caption in table.findall("caption"):
                self._write_element(caption)
            self._end_line()
            self._lines += [self._indent + line for line in _table_lines(rows)]
        self._end_paragraph()

    def _write(self, text: str | None) -> None:
        if not text:
            return
        for number, line in enumerate(text.split("\n") if self._keeps_lines else [_SPACE.sub(" ", text)]):
            if number:
                self._end_line() if "".join(self._pieces).strip() else self._end_paragraph()
            if not self._keeps_lines and (not self._pieces or self._pieces[-1].endswith(" ")):
                line = line.lstrip(" ")
            if line:
                self._pieces.append(line)
                self._is_all_bold &= self._is_bold or line.isspace()

    def _end_line(self) -> None:
        written, is_bold = "".join(self._pieces), self._is_all_bold
        self._pieces, self._is_all_bold = [], True
        if line := written.translate(_INVISIBLE).rstrip():
            if is_bold and self._marks_bold and self._may_be_title(line):
                line = f"**{line}**"
            self._lines.append((self._mark or self._indent) + line)
            self._mark = ""
        elif written:  # editors write an empty line as a no-break space
            self._end_paragraph()

    def _may_be_title(self, line: str) -> bool:
        """Say whether a bold line heads a section. Just under a heading, it is a finding that is stressed."""
        above = next(filter(None, reversed(self._lines)), "")
        is_under_title = above.startswith(("#", "**")) or above.endswith(":")
        return not (self._indent or is_under_title) and bool(_TITLE.fullmatch(line))

    def _end_paragraph(self) -> None:
        self._end_line()
        if self._lines and self._lines[-1] and not self._indent:
            self._lines.append("")


def _inner_text(element: Any) -> str:
    page = _Page(marks_bold=False)
    page.write_children(element)
    return page.finish()


def _number(written: str | None, default: int) -> int:
    return int(written) if written and re.fullmatch(r"\d{1,6}", written) else default


def _input_text(element: Any) -> str:
    kind, is_checked = element.get("type", "text").lower(), element.get("checked") is not None
    if kind in ("checkbox", "radio"):
        return " [x] " if is_checked else " [ ] "
    return f" {element.get('value', '')} " if kind in ("text", "number", "date") else ""


def _rows(table: Any) -> Iterator[list[Any]]:
    for child in table:
        if child.tag == "tr":
            yield [cell for cell in child if cell.tag in ("td", "th")]
        elif child.tag in ("thead", "tbody", "tfoot"):
            yield from _rows(child)


def _is_layout(table: Any, rows: list[list[Any]]) -> bool:
    """Say whether a table only places text on the page, or is too broken to be read by its cells."""
    cells = [cell for row in rows for cell in row]
    if any(inner.tag == "table" or inner.tag in _HEADINGS for cell in cells for inner in cell.iter()):
        return True
    sizes = [_size(cell) for cell in cells]
    width = max(map(len, rows), default=0)
    has_stray_text = sum(sizes) + sum(map(_size, table.findall("caption"))) < _size(table)
    return has_stray_text or width < 2 or (width == 2 and max(sizes) > _LONGEST_CELL)


def _size(element: Any) -> int:
    return len("".join("".join(element.itertext()).split()))


def _table_lines(rows: list[list[Any]]) -> Iterator[str]:
    """Write each row with its cells under their columns. A cell that spans rows is repeated in each."""
    above: dict[int, tuple[str, int]] = {}  # by column: the text, and the last row that it spans
    size = 0
    for number, row in enumerate(rows):
        cells = {column: text for column, (text, last) in above.items() if last >= number}
        above = {column: above[column] for column in cells}
        column = 0
        for cell in row:
            while column in cells:
                column += 1
            text, last = _cell_text(cell), number + _number(cell.get("rowspan"), 1) - 1
            for _ in range(min(_number(cell.get("colspan"), 1) or 1, _WIDEST_SPAN)):
                cells[column], above[column] = text, (text, last)
                text, column = "", column + 1
        line = bar_row([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
        if (size := size + len(line)) > MAX_TABLE_CHARACTERS:
            raise BiomtdnnError(
                f"one of its tables is past the limit of {MAX_TABLE_CHARACTERS:,} characters."
            )
        if any(cells.values()):
            yield line
            if number == 0 and all(cell.tag == "th" for cell in row):
                yield bar_row(["---"] * len(cells))


def _cell_text(cell: Any) -> str:
    """Put a cell on one line. A semicolon parts its lines, unless one plainly goes on from the other."""
    pieces: list[str] = []
    for written in filter(str.strip, _inner_text(cell).split("\n")):
        line = " ".join(written.strip().removeprefix("- ").split())
        goes_on = line[0].islower() and not written.lstrip().startswith("- ")
        if pieces:
            pieces.append(" " if goes_on or pieces[-1][-1] in ".,;:?" else "; ")
        pieces.append(line)
    return "".join(pieces)
