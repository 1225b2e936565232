"""The checker as a Python assertion for promptfoo."""

import http.client
import json
import os
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import CHECKER
from biomtdnn.plugins.grading import Grade, PassRule, grade
from biomtdnn.settings import Settings

_CONNECTIONS = {"http": http.client.HTTPConnection, "https": http.client.HTTPSConnection}
_TIMEOUT_SECONDS = 900  # a request may wait behind those of other test cases


class AssertionConfig(Settings):
    """The keys of the assertion's `config`."""

    checker: str | None = None
    server: str | None = (
        None  # promptfoo starts Python for each assertion, and a server keeps the model loaded
    )
    source: str = "source"  # the name of the test's variable
    min_faithfulness: float | None = None
    min_coverage: float | None = None


def get_assert(output: Any, context: dict[str, Any]) -> dict[str, Any]:
    """Check a provider's output against one of the test's variables. The score is the faithfulness."""
    config = AssertionConfig.parse(context.get("config") or {}, "the assertion's config")
    rule, source = PassRule(config.min_faithfulness, config.min_coverage), context["vars"].get(config.source)
    if config.checker and config.server:
        raise BiomtdnnError("Give checker or server, not both: a server has its own model.")
    if source is None:
        found = Grade.not_checked(f"The test has no variable '{config.source}'. Name one in config.source.")
    elif config.server:
        found = _ask_server(config.server, source, output, rule)
    else:
        found = grade(config.checker or CHECKER, source, output, rule)
    scores = {"score": found.faithfulness, "namedScores": found.scores}
    return {"pass": found.passed, "reason": found.reason, **scores}


def _ask_server(server: str, source: Any, summary: Any, rule: PassRule) -> Grade:
    """Post straight to that address. urllib would send patient text through a proxy, if one is set."""
    address, headers = urlsplit(server), {"Content-Type": "application/json"}
    if address.scheme not in _CONNECTIONS or not address.hostname:
        raise BiomtdnnError("server is the address of `biomtdnn serve`, such as http://127.0.0.1:8000.")
    if key := os.environ.get("BIOMTDNN_API_KEY", "").strip():
        headers["Authorization"] = f"Bearer {key}"
    notes = {"notes": [{"text": text} for text in source]} if isinstance(source, list) else {"note": source}
    body = json.dumps(notes | {"summary": summary})
    try:
        with closing(_CONNECTIONS[address.scheme](address.netloc, timeout=_TIMEOUT_SECONDS)) as connection:
            connection.request("POST", address.path.rstrip("/") + "/review", body, headers)
            reply = connection.getresponse()
            answer = json.load(reply)
        return rule.grade(answer) if reply.status == 200 else Grade.not_checked(answer["error"])
    except (OSError, http.client.HTTPException) as error:
        return Grade.not_checked(f"{server} did not answer: {error}. Is `biomtdnn serve` running?")
    except (ValueError, LookupError, TypeError):
        return Grade.not_checked(f"The reply from {server} is not that of `biomtdnn serve`.")
