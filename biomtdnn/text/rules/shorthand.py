"""Parses a list of shorthand, whose lines are `SHORT = long form | another wording`."""

import re

from biomtdnn.text.rules.list_files import ListFile
from biomtdnn.text.tokens import split_tokens

ShortForms = dict[tuple[str, ...], list[str]]  # from a short form's tokens to its long forms

_ENTRY = re.compile(r'"?(?P<short>[^\t=,;"]*\w[^\t=,;"]*)"? *[\t=,;](?P<long>.*)')
_MAX_TOKENS = 12  # in a short form


def parse_shorthand(file: ListFile) -> ShortForms:
    entries = {}
    for number, line in file.lines():
        if line.strip(" \t,;"):  # a spreadsheet's empty row is only separators
            entry = _ENTRY.fullmatch(line)
            short = tuple(split_tokens(entry["short"].strip())) if entry else ()
            if not entry or len(short) > _MAX_TOKENS:
                raise file.fault(
                    number,
                    "expected a short form of a few words, then '=', a tab or a comma, then its long form. "
                    "Start a title or comment with '#'",
                )
            entries[short] = [form.strip() for form in entry["long"].strip(' \t,;"').split("|")]
    return entries
