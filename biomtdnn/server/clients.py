"""Tells the server's clients apart by a cookie, so that each is spared only the work that it caused itself.

Otherwise a quick answer would show one client that another had sent the same note.
"""

import asyncio
import re
import secrets
from collections.abc import AsyncIterator

from fastapi import Request, Response

from biomtdnn.checking.recent import RecentSources

COOKIE = "biomtdnn_client"
KEPT_SECONDS = 15 * 60  # after a source's last check
_TOKEN = re.compile(r"[0-9a-f]{64}")


class Clients:
    """A dependency of the routes that check, which gives the calling client's own recent sources."""

    def __init__(self, remember: int) -> None:
        self._recent, self._is_on = RecentSources.holding(remember), remember > 0

    async def __call__(self, request: Request, reply: Response) -> AsyncIterator[RecentSources | None]:
        if not self._is_on:
            yield None
            return
        if not _TOKEN.fullmatch(token := request.cookies.get(COOKIE, "")):
            reply.set_cookie(COOKIE, token := secrets.token_hex(32), httponly=True, samesite="strict")
        try:
            yield self._recent.of(token)
        finally:
            # A second late, since the loop's timers may fire a little early.
            asyncio.get_running_loop().call_later(KEPT_SECONDS + 1, self._recent.forget_idle, KEPT_SECONDS)
