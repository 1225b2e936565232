"""Pairs names with values that are listed apart, as in "AST and ALT are 48 and 112, respectively"."""

import re
from typing import NamedTuple

from biomtdnn.text.values.quantities import Quantity, find_quantities

_RESPECTIVELY = re.compile(r",? respectively\b", re.I)
_JOINT = re.compile(r",? and |, ")
_VERB = re.compile(r" (?:are|were|is|was|of|at|measur\w+|weigh\w*|came back(?: at| as)?)\b|:")


class Pair(NamedTuple):
    """A value with the words that name it."""

    name: str
    value: Quantity


def respective_pairs(sentence: str) -> list[Pair]:
    """Return each name with its value, or nothing unless there are as many of one as of the other."""
    if not (word := _RESPECTIVELY.search(sentence)):
        return []
    values: list[Quantity] = []
    for one in reversed(find_quantities(sentence[: word.end()])):
        if values and not _JOINT.fullmatch(sentence, one.end, values[0].start):
            break
        values.insert(0, one)
    opening = re.split(r"[.;] |: (?=\D)", sentence[: values[0].start])[-1] if values else ""
    names = _JOINT.split(_VERB.split(opening)[0])[-len(values) :]
    return list(map(Pair, names, values)) if len(names) == len(values) > 1 else []
