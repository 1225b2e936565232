"""Turns requests away before they cost anything, and keeps their text out of logs and metrics."""

import asyncio
import hmac
import logging
import re
import time

import anyio
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, Summary
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biomtdnn.errors import BiomtdnnError
from biomtdnn.server.shapes import refuse_unread

log = logging.getLogger(__name__)

MAX_BODY = 2_000_000  # bytes
_UPLOAD_SECONDS = 30  # a client that stalls must not keep its place for ever
_PUBLIC = ("/", "/health", "/openapi.json")
_ROUTES = (*_PUBLIC, "/verify", "/review", "/predict", "/info", "/metrics")
# Another site's page can reach loopback through a name of its own that it points here.
_LOOPBACK_NAME = re.compile(r"(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d{1,5})?", re.IGNORECASE)
_ERROR_TYPES = {401: "Unauthorized", 403: "Forbidden", 404: "NotFound", 429: "Overloaded", 500: "Backend"}


def error_reply(status: int, message: str, headers: dict[str, str] | None = None) -> JSONResponse:
    body = {"error": message, "error_type": _ERROR_TYPES.get(status, "Validation")}
    return JSONResponse(body, status, headers)


class Metrics:
    """The counts and times that /metrics gives. No label holds anything that a client wrote."""

    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("biomtdnn_requests", "Requests.", ["route", "status"], registry=own)
        self.seconds = Histogram("biomtdnn_request_seconds", "Time to answer.", ["route"], registry=own)
        self.running = Gauge("biomtdnn_running_requests", "Running or waiting.", registry=own)
        self.merged = Summary("biomtdnn_batch_requests", "Requests in a batch.", registry=own)


class Guard:
    """Middleware that applies the key and the limits, and cancels a request whose client has gone."""

    def __init__(self, app: ASGIApp, key: str | None, max_requests: int, metrics: Metrics) -> None:
        self._app, self._key, self._max_requests, self._metrics = app, key, max_requests, metrics
        self._running = 0
        metrics.running.set_function(lambda: self._running)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        route, began = scope["path"] if scope["path"] in _ROUTES else "other", time.monotonic()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"cache-control", b"no-store")]
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.monotonic() - began)
            await send(message)

        if refusal := self._refusal(scope):
            await refusal(scope, receive, counted)
            return
        is_work = scope["method"] == "POST"
        self._running += is_work
        try:
            await self._answer(scope, receive, counted)
        except BiomtdnnError as error:
            await error_reply(422, str(error))(scope, receive, counted)
        except Exception as error:  # whose message may quote a note
            log.error("A request to %s failed with %s.", route, type(error).__name__)
            await error_reply(500, "The request could not be answered.")(scope, receive, counted)
        finally:
            self._running -= is_work

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self._key is None and not _LOOPBACK_NAME.fullmatch(headers.get("host", "")):
            return error_reply(403, "Without an API key, this server answers only as localhost.")
        if self._key is not None and scope["path"] not in _PUBLIC:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(given.strip().encode("latin-1"), self._key.encode())
            if not is_right or scheme.lower() != "bearer":
                return error_reply(401, "Send the API key as a bearer token.", {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", "0")) > MAX_BODY:
            return _too_large()
        if scope["method"] == "POST" and self._running >= self._max_requests:
            return error_reply(429, "Too many requests are waiting. Try again.", {"Retry-After": "1"})
        return None

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Read the body first, since one that is sent in pieces need not state its length."""
        body, message = bytearray(), dict[str, object](more_body=True)
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                while message.get("more_body") and len(body) <= MAX_BODY:
                    message = dict(piece := await receive())
                    body += piece.get("body", b"")
        except TimeoutError:
            late = error_reply(408, f"The body took over {_UPLOAD_SECONDS} seconds to arrive.")
            await late(scope, receive, send)
            return
        if len(body) > MAX_BODY:
            await _too_large()(scope, receive, send)
        elif message["type"] != "http.disconnect":
            await self._while_client_waits(scope, bytes(body), receive, send)

    async def _while_client_waits(self, scope: Scope, body: bytes, receive: Receive, send: Send) -> None:
        refuse_unread(scope["method"], scope["query_string"], body)
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def replay() -> Message:
            return unread.pop() if unread else await departure

        with anyio.CancelScope() as work:
            departure = asyncio.ensure_future(receive())  # after the body, no other message can come
            departure.add_done_callback(lambda _: work.cancel())
            try:
                await self._app(scope, replay, send)
            finally:
                departure.cancel()
        if work.cancelled_caught:  # only the metrics see this status, which is nginx's
            await error_reply(499, "The client has gone.")(scope, receive, send)


def _too_large() -> JSONResponse:
    return error_reply(413, f"The body has over {MAX_BODY:,} bytes.")
