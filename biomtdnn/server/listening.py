"""Opens the server's socket, and runs an application on it until a signal ends it."""

import ctypes
import gc
import ipaddress
import logging
import signal
import socket
import sys
from typing import Any

import uvicorn

from biomtdnn.errors import BiomtdnnError

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_RELEASES = 5


def bind(host: str, port: int, has_key: bool) -> socket.socket:
    """Take the address before the model loads, so that a port in use shows at once."""
    try:
        found = socket.getaddrinfo(host or "0.0.0.0", port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = found[0]
        if not has_key and not ipaddress.ip_address(address[0]).is_loopback:
            problem = f"Other machines can reach --host {host}."
            raise BiomtdnnError(problem, "Set BIOMTDNN_API_KEY to a secret first.")
        # The protocol must be named, or asyncio leaves on the delay that holds back small replies.
        with socket.create_server(address, family=family) as plain:
            return socket.socket(family, kind, protocol, plain.detach())
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", error)
        raise BiomtdnnError(f"Cannot listen on {host}, port {port}: {cause}.") from None


def run(app: Any, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    # There is no access log, since a mistaken client may put a note in the address.
    config = uvicorn.Config(app, log_level="error", access_log=False, server_header=False)
    config.callback_notify, config.timeout_notify = _release_memory, _SECONDS_BETWEEN_RELEASES
    gc.freeze()  # so that no collection walks the libraries and the model
    server = uvicorn.Server(config)
    # uvicorn lets running requests finish, and then raises the signal again, which would be a failure.
    signal.signal(signal.SIGTERM, lambda *_: setattr(server, "should_exit", True))
    log.info("Listening on http://%s:%d/", f"[{host}]" if ":" in host else host, port)
    server.run([listener])


async def _release_memory() -> None:
    """Batches seldom repeat a size, so they leave holes in the heap, which glibc keeps unless it is asked."""
    gc.collect()  # the command collects rarely, and a failed request's traceback holds its note in a cycle
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
