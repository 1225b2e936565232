"""Passes over the lines of the review page's download that judge an omission, and are no pair or summary."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

log = logging.getLogger(__name__)

IS_CONFIRMED = {"omitted": True, "dismissed": False}  # by the label of such a line
_Line = TypeVar("_Line")


def without_omissions(lines: Iterable[_Line], fields_of: Callable[[_Line], Any]) -> Iterator[_Line]:
    passed_over = 0
    for line in lines:
        fields = fields_of(line)
        if isinstance(fields, dict) and fields.get("omission") and str(fields.get("label")) in IS_CONFIRMED:
            passed_over += 1
        else:
            yield line
    if passed_over:
        log.warning("Left out %d lines that judge an omission, which only adapt learns from.", passed_over)
