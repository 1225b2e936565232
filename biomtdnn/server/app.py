"""The server's routes. Each takes JSON, makes one call to the model, and gives JSON."""

import importlib.metadata
from collections.abc import Iterator
from typing import Annotated, Any, cast

import anyio
import numpy as np
import prometheus_client as prometheus
from anyio.from_thread import check_cancelled
from anyio.to_thread import run_sync
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, PlainTextResponse
from fastapi.security import HTTPBearer
from scipy.special import expit, logsumexp
from starlette.exceptions import HTTPException

from biomtdnn.checking.checker import Checker
from biomtdnn.checking.recent import RecentSources
from biomtdnn.checking.statements import Statement, Summary
from biomtdnn.data.task_types import TaskType
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.describing import describe_model
from biomtdnn.inference.engines import Engine, Scored
from biomtdnn.inference.predictions import checked_example
from biomtdnn.reports.review.page import server_page
from biomtdnn.server import shapes
from biomtdnn.server.batching import BatchingEngine
from biomtdnn.server.clients import Clients
from biomtdnn.server.guard import MAX_BODY, Guard, Metrics, error_reply
from biomtdnn.server.shapes import MAX_INPUTS, MAX_NOTES, MAX_STATEMENTS, ScoredLabel

_REFUSALS: dict[Any, Any] = {code: {"model": shapes.ErrorReply} for code in (400, 401, 403, 413, 422, 429)}
_FINGERPRINT = "X-Model-Fingerprint"
_ANSWER = {200: {"headers": {_FINGERPRINT: {"schema": {"type": "string"}}}}}


def make_app(
    engine: Engine,
    task: str | None = None,
    key: str | None = None,
    max_requests: int = 64,
    remember: int = 16,
) -> FastAPI:
    if task is not None:
        engine.manifest.head(task)
    metrics, version = Metrics(), importlib.metadata.version("biomtdnn")
    shared = cast(Engine, BatchingEngine(engine, metrics.merged.observe, check_cancelled))
    page, threads = server_page(needs_key=key is not None), anyio.CapacityLimiter(max_requests)
    limits = {"bytes": MAX_BODY, "inputs": MAX_INPUTS, "statements": MAX_STATEMENTS, "notes": MAX_NOTES}
    limits |= {"requests": max_requests}
    tasks = {head.name: head.labels for head in engine.manifest.heads}
    about = {"version": version, "model": describe_model(engine), "tasks": tasks, "limits": limits}
    # FastAPI's pages of documentation load their scripts from outside.
    app = FastAPI(title="biomtdnn", version=version, docs_url=None, redoc_url=None, responses=_REFUSALS)
    app.add_middleware(Guard, key=key, max_requests=max_requests, metrics=metrics)
    _add_error_replies(app)
    keyed = [Depends(HTTPBearer(auto_error=False))] if key else []  # for the description; the guard checks it

    own_sources = Depends(Clients(remember))

    # Each request has a Checker of its own, so that nothing of one client's text reaches another.
    def check_statements(request: shapes.VerifyRequest, recent: RecentSources | None) -> list[dict[str, Any]]:
        checker = Checker(shared, task, omissions=False, recent=recent)
        statements = _statements(checker, request.statements, may_be_empty=False)
        return [verdict.to_dict() for verdict in checker.verify(request.source(), statements)]

    def check_summary(request: shapes.ReviewRequest, recent: RecentSources | None) -> dict[str, Any]:
        checker = Checker(shared, task, request.omissions, recent)
        statements = _statements(checker, request.summary, may_be_empty=True)
        return checker.review(request.source(), statements).to_dict()

    async def name_model(reply: Response) -> None:
        reply.headers[_FINGERPRINT] = engine.manifest.fingerprint

    answers: dict[str, Any] = {"dependencies": [*keyed, Depends(name_model)], "responses": _ANSWER}

    @app.post("/verify", response_model=shapes.VerdictsReply, **answers)
    async def verify(
        request: shapes.VerifyRequest, recent: Annotated[Any, own_sources]
    ) -> list[dict[str, Any]]:
        """Check each statement against the source."""
        return await run_sync(check_statements, request, recent, limiter=threads)

    @app.post("/review", response_model=shapes.ReviewReply, **answers)
    async def review(request: shapes.ReviewRequest, recent: Annotated[Any, own_sources]) -> dict[str, Any]:
        """Find what a whole summary gets wrong or leaves out, and say whether it passes."""
        return await run_sync(check_summary, request, recent, limiter=threads)

    @app.post("/predict", response_model_exclude_defaults=True, **answers)
    async def predict(request: shapes.PredictRequest) -> list[ScoredLabel] | list[list[ScoredLabel]]:
        """Give every label's score, the highest first. A batch gets a list of those."""
        if (head := engine.manifest.head(task)).task_type.scores_tokens:
            raise BiomtdnnError(f"/predict has no place for the spans of the {head.name} head. Use Python.")
        is_batch = isinstance(request.inputs[0], list)
        inputs: Any = request.inputs if is_batch else [request.inputs]
        examples = [checked_example(head, number, texts) for number, texts in enumerate(inputs, 1)]
        scored = await run_sync(shared.score, head.name, examples, limiter=threads)
        may_cut = request.truncate and request.truncation_direction.lower() == "right"
        if scored.stats.truncated.any() and not may_cut:
            raise BiomtdnnError(
                f"Input {scored.stats.truncated.argmax() + 1} is longer than the model reads.",
                'Shorten it, or send "truncate": true to have it cut, which is always on the right.',
            )
        scores = list(_ranked(head.task_type, scored, engine.manifest.abstain_below, request.raw_scores))
        return scores if is_batch else scores[0]

    @app.get("/", response_class=HTMLResponse)
    async def paste_page() -> str:
        return page

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/info", dependencies=keyed)
    async def info() -> dict[str, Any]:
        return about

    @app.get("/metrics", dependencies=keyed, response_class=PlainTextResponse)
    async def read_metrics() -> Response:
        text = prometheus.generate_latest(metrics.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    return app


def _statements(checker: Checker, summary: Summary, may_be_empty: bool) -> list[Statement]:
    if len(statements := checker.statements(summary, may_be_empty)) > MAX_STATEMENTS:
        raise BiomtdnnError(f"The text has over {MAX_STATEMENTS} sentences. Send it in parts.")
    return statements


def _ranked(kind: TaskType, scored: Scored, abstain_below: float, raw: bool) -> Iterator[list[ScoredLabel]]:
    assert scored.logits is not None
    cuts = scored.stats.truncated.tolist()
    for scores, logits, cut in zip(scored.scores, scored.logits, cuts, strict=True):
        answer = kind.writer.decode(scores, cut, abstain_below)
        shares = answer.probabilities or {"score": expit(scores.item())}
        shown = dict(zip(shares, logits.tolist(), strict=True)) if raw else shares
        if kind.picks_one_label and answer.label is None:
            # Clients take the highest score for the answer, and the threshold is above every label's.
            shown = {"abstained": np.log(abstain_below) + logsumexp(logits) if raw else abstain_below} | shown
        ranked = sorted(shown.items(), key=lambda pair: -pair[1])
        yield [ScoredLabel(score=score, label=label, truncated=cut) for label, score in ranked]


def _nearness(fault: dict[str, Any]) -> tuple[bool, int, int]:
    """Rank a wrong type last, and with it "at most 2 items", which any long batch gets as a pair."""
    limit = fault.get("ctx", {}).get("max_length", 0)
    return not fault["type"].endswith("_type") and limit != 2, len(fault["loc"]), limit


def _add_error_replies(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        return error_reply(error.status_code, error.detail, dict(error.headers or {}))

    @app.exception_handler(RequestValidationError)
    async def wrong_shape(request: Request, error: RequestValidationError) -> Response:
        """FastAPI's own reply repeats the input, which a proxy or a client would then log."""
        if unknown := [fault["loc"][-1] for fault in error.errors() if fault["type"] == "extra_forbidden"]:
            problem = shapes.named("Unknown field", unknown[0])
            return error_reply(422, f"{problem}. /openapi.json lists the fields.")
        # A field with several shapes fails once for each. The fault to name is that of the nearest shape.
        fault = max(error.errors(), key=_nearness)
        fields = (part for part in fault["loc"][1:] if isinstance(part, str))
        return error_reply(422, f"{next(fields, 'The body, which must be JSON')}: {fault['msg']}.")
