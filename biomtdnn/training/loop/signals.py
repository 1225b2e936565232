"""Turns SIGTERM and Ctrl-C into a request to stop after the current update."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def stop_requests() -> Iterator[threading.Event]:
    requested = threading.Event()
    if threading.current_thread() is not threading.main_thread():  # only that thread may handle signals
        yield requested
        return

    def request(number: int, frame: Any) -> None:
        requested.set()
        if number == signal.SIGINT:  # a second Ctrl-C stops at once; the last checkpoint stays whole
            signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = {number: signal.signal(number, request) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
