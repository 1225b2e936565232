"""The server, as a real process on loopback, and its parts around a model whose answers are known."""

import asyncio
import gc
import json
import os
import platform
import re
import signal
import threading
import weakref
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date
from http.client import HTTPConnection
from itertools import count, product
from pathlib import Path

import numpy as np
import pytest
import schemathesis
import torch
import transformers
import uvicorn
from fastapi.testclient import TestClient
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings

import biomtdnn
from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.checking.checker import Checker
from biomtdnn.cli.main import main
from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import InputStats
from biomtdnn.inference.engines import Scored
from biomtdnn.inference.loading import load_engine
from biomtdnn.inference.options import Options
from biomtdnn.server import batching, listening
from biomtdnn.server.app import make_app
from biomtdnn.server.batching import BatchingEngine
from tests.checking.fakes import Reader
from tests.reviewing import NOTE, SUMMARY, AllergyFinder, serving

PAIR = ["She has a fever.", "She is well."]
KEY = {"Authorization": "Bearer sesame"}


@pytest.fixture(scope="module")
def model(encoder):
    return encoder("deberta-v3", nli_head=True)


@pytest.fixture(scope="module")
def engine(model):
    return load_engine(model, Options())


def client_of(engine, **options):
    return TestClient(make_app(engine, **options), base_url="http://localhost")


def test_answers_are_the_librarys(engine, model):
    library, client = biomtdnn.load(model), client_of(engine)
    for statements in (SUMMARY, [SUMMARY]):
        expected = [verdict.to_dict() for verdict in library.verify(NOTE, statements)]
        assert client.post("/verify", json={"note": NOTE, "statements": statements}).json() == expected
    reviewed = client.post("/review", json={"note": NOTE, "summary": SUMMARY}).json()
    assert reviewed == library.review(NOTE, SUMMARY).to_dict()
    assert 'requests_total{route="/review",status="200"} 1' in client.get("/metrics").text
    ranked = sorted(library.predict([PAIR])[0].probabilities.items(), key=lambda pair: -pair[1])
    one = [{"score": pytest.approx(share, abs=1e-5), "label": label} for label, share in ranked]
    assert client.post("/predict", json={"inputs": PAIR}).json() == one
    assert client.post("/predict", json={"inputs": [PAIR, PAIR]}).json() == [one, one]


def test_a_review_takes_notes_and_finds_omissions_unless_it_is_told_not_to(monkeypatch):
    monkeypatch.setattr("biomtdnn.checking.checker.open_finder", lambda _: AllergyFinder())
    sent = [{"text": "She has gout.", "id": "b", "date": "2024-03-04"}, {"text": "Slept.", "title": "Night"}]
    notes = [biomtdnn.Note("She has gout.", "b", date(2024, 3, 4)), biomtdnn.Note("Slept.", title="Night")]
    client = client_of(Reader())

    def review(summary, **options):
        return client.post("/review", json={"notes": sent, "summary": summary, **options}).json()

    for summary, omissions in product(("She has gout.", "", {"history": "She has gout."}), (False, True)):
        expected = Checker(Reader(), omissions=omissions).review(notes, summary).to_dict()
        assert review(summary, omissions=omissions) == expected and len(expected["omissions"]) == omissions
    assert review("")["problem"] and review("She has gout.")["coverage"] == 0
    [verdict] = client.post("/verify", json={"notes": sent, "statements": ["She has gout."]}).json()
    assert verdict["evidence"][0]["note"] == "b"
    later = client.post(
        "/review", json={"notes": [{"text": "Slept.", "id": "b"}], "summary": "She has gout."}
    )
    assert later.json()["faithfulness"] == 0


def scores_of(client, inputs, **options):
    reply = client.post("/predict", json={"inputs": inputs, **options}).json()
    return {entry["label"].upper(): entry["score"] for entry in reply}


@torch.no_grad()
def logits_of(folder, *texts):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    logits = model(**transformers.AutoTokenizer.from_pretrained(folder)(*texts, return_tensors="pt")).logits
    return dict(zip(model.config.id2label.values(), logits[0].tolist(), strict=True))


@pytest.mark.parametrize("family", ["deberta-v3", "longformer"])  # run by biomtdnn, and by transformers
def test_raw_scores_are_the_logits_of_transformers(encoder, family):
    folder = encoder(family, nli_head=True)
    client = client_of(load_engine(folder, Options(terminology="none")))
    assert scores_of(client, PAIR, raw_scores=True) == pytest.approx(logits_of(folder, *PAIR), abs=1e-4)


def test_raw_scores_are_calibrated_as_the_probabilities_are(model):
    engine = load_engine(model, Options(terminology="none"))
    engine.manifest = engine.manifest.model_copy(update={"temperatures": {"nli": 2.0}})
    halved = {label: logit / 2 for label, logit in logits_of(model, *PAIR).items()}
    assert scores_of(client_of(engine), PAIR, raw_scores=True) == pytest.approx(halved, abs=1e-4)


def test_a_lone_output_goes_through_a_sigmoid_unless_it_is_asked_for_raw(encoder, tmp_path):
    torch.manual_seed(0)
    auto = transformers.AutoModelForSequenceClassification
    auto.from_pretrained(encoder(), num_labels=1).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(encoder()).save_pretrained(tmp_path)
    client, [logit] = client_of(load_engine(tmp_path, Options())), logits_of(tmp_path, PAIR[0]).values()
    assert scores_of(client, PAIR[0]) == pytest.approx({"SCORE": 1 / (1 + np.exp(-logit))}, abs=1e-4)
    assert scores_of(client, PAIR[0], raw_scores=True) == pytest.approx({"SCORE": logit}, abs=1e-4)


def test_an_input_is_cut_only_on_request_and_its_answer_says_so(engine):
    client, inputs = client_of(engine), [PAIR, ["fever " * 600, "a"]]
    for options in ({}, {"truncate": None}, {"truncate": True, "truncation_direction": "left"}):
        reply = client.post("/predict", json={"inputs": inputs, **options})
        assert reply.status_code == 422 and "Input 2 is longer" in reply.json()["error"]
    whole, cut = client.post("/predict", json={"inputs": inputs, "truncate": True}).json()
    assert [entry.get("truncated") for entry in whole + cut] == [None] * 3 + [True] * 3


@pytest.mark.parametrize("raw", [False, True])
def test_a_client_that_takes_the_highest_score_sees_an_abstention(engine, model, raw):
    shy, body = load_engine(model, Options(abstain_below=0.99)), {"inputs": PAIR, "raw_scores": raw}
    first, *rest = client_of(shy).post("/predict", json=body).json()
    assert first["label"] == "abstained" and first["score"] > rest[0]["score"]
    assert rest == client_of(engine).post("/predict", json=body).json()


def test_every_answer_names_the_models_fingerprint(engine):
    bodies = {"/predict": {"inputs": PAIR}, "/verify": {"note": NOTE, "statements": SUMMARY}}
    bodies["/review"], client = {"note": NOTE, "summary": SUMMARY}, client_of(engine)
    named = {client.post(path, json=body).headers["X-Model-Fingerprint"] for path, body in bodies.items()}
    assert named == {engine.manifest.fingerprint}


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("/verify", {"note": ["zebra"], "statements": ["a"]}, 422, "note: "),
        ("/verify", {"note": "zebra", "statements": ["a"] * 257}, 422, "at most 256"),
        ("/verify", {"note": "zebra", "statements": "He is ill. " * 257}, 422, "over 256 sentences"),
        ("/verify", {"note": "zebra\ud800", "statements": ["a"]}, 422, "nicode"),
        ("/verify", {"note": "zebra " * 400_000, "statements": ["a"]}, 413, "2,000,000"),
        ("/predict", {"inputs": [["zebra", "a"]] * 33}, 422, "at most 32"),
        ("/predict", {"inputs": [["zebra", "a"], ["zebra", ""]]}, 422, "at least 1 character"),
        ("/predict", {"inputs": ["zebra", ""]}, 422, "at least 1 character"),
        ("/predict", {"inputs": [["zebra", "a", "b"]]}, 422, "at most 2"),
        ("/predict", {"inputs": []}, 422, "at least 1 item"),
        ("/predict", {"inputs": "zebra"}, 422, "pair of texts"),
        ("/predict", {"inputs": ["zebra " * 600, "a"], "truncate": False}, 422, "longer than"),
        ("/zebra", {}, 404, "Not Found"),
        ("/verify", {"note": "a", "statements": "a", "chart": "zebra"}, 422, "Unknown field 'chart'"),
        ("/review", {"note": "zebra", "summary": "He is ill. " * 257}, 422, "over 256 sentences"),
        ("/review", {"notes": [{"text": "zebra"}], "note": "a", "summary": "a"}, 422, "either note or notes"),
        ("/review", {"summary": "zebra"}, 422, "either note or notes"),
        ("/review", {"notes": [{"text": "a", "date": "zebra"}], "summary": "a"}, 422, "date of note 1"),
        ("/review", {"notes": [{"text": "a", "day": "zebra"}], "summary": "a"}, 422, "Unknown field 'day'"),
        ("/review", {"notes": [{"text": "a", "id": "zebra"}] * 2, "summary": "a"}, 422, "the same id"),
        ("/review", {"notes": [{"text": "a", "id": "zebra\ud800"}], "summary": "a"}, 422, "Unicode"),
        ("/review", {"notes": [{"text": "zebra"}] * 1001, "summary": "a"}, 422, "at most 1000"),
        ("/review", {"notes": [{"text": "a", "patient": p} for p in "ab"], "summary": "a"}, 422, "patients"),
        ("/review", {"note": "a", "summary": "a", "omissions": "zebra"}, 422, "omissions: "),
        ("/verify", {"note": "a", "statements": "a", "a zebra bite": 1}, 422, "Unknown field"),
        ("/verify", {"note": "a", "statements": "a", "zebra\ud800": 1}, 422, "nicode"),
        ("/predict", {"inputs": PAIR, "parameters": {"zebra": 1}}, 422, "Unknown field 'parameters'"),
        ("/verify", '{"note": "zebra", "note": "a", "statements": "a"}', 422, "Repeated field 'note'"),
        ("/verify", '{"a zebra": 1, "a zebra": 2}', 422, "Repeated field"),
        ("/verify", '{"note": "zebra', 422, "must be JSON"),
        ("/predict?truncate=zebra", {"inputs": PAIR}, 422, "query parameter 'truncate'"),
        ("/predict?zebra", {"inputs": PAIR}, 422, "query parameter"),
    ],
    ids=count(),
)
def test_a_bad_request_is_refused_without_its_text(engine, path, body, status, message):
    client, content = client_of(engine), body if isinstance(body, str) else json.dumps(body)
    reply = client.post(path, content=content, headers={"Content-Type": "application/json"})
    assert reply.status_code == status and message in reply.json()["error"]
    assert "zebra" not in reply.text + client.get("/metrics").text


@pytest.fixture
def analysers(monkeypatch):
    """Weak references to the analysers that have read a text."""
    used, read = [], TextAnalyser.read
    monkeypatch.setattr(
        TextAnalyser, "read", lambda own, text: used.append(weakref.ref(own)) or read(own, text)
    )
    return used


@pytest.mark.parametrize(("path", "field"), [("/verify", "statements"), ("/review", "summary")])
def test_an_oversized_statement_is_refused_before_the_note_is_analysed(engine, analysers, path, field):
    client = client_of(engine)
    reply = client.post(path, json={"note": NOTE, field: "x" * 2001})
    assert "over 2,000 characters" in reply.json()["error"] and not analysers
    assert client.post(path, json={"note": NOTE, field: SUMMARY}).status_code == 200 and analysers


def test_the_words_of_a_note_are_freed_without_a_collection(engine, analysers):
    gc.disable()
    try:
        client_of(engine, remember=0).post("/verify", json={"note": NOTE, "statements": SUMMARY})
        assert {reference() for reference in analysers} == {None}
        model = biomtdnn.Predictor(engine)
        model.review(NOTE, SUMMARY)
        model.forget()
        assert {reference() for reference in analysers} == {None}
    finally:
        gc.enable()


def test_routes_that_read_nothing_refuse_a_query_or_a_body(engine):
    client = client_of(engine)
    for path in ("/", "/health", "/info", "/metrics", "/openapi.json"):
        assert "'chart'" in client.get(path, params={"chart": "a"}).json()["error"]
        assert client.request("GET", path, json={"chart": "a"}).status_code == 422


def test_a_body_of_no_stated_length_has_the_same_limit(engine):
    assert client_of(engine).post("/verify", content=iter([b" " * 1_500_000] * 2)).status_code == 413


def test_only_loopback_names_or_the_key_get_answers(engine, model, capsys, monkeypatch):
    other = {"Host": "localhost.example.org"}
    assert client_of(engine).get("/info", headers=other).status_code == 403
    keyed = client_of(engine, key="sesame")
    assert keyed.get("/info", headers=other | KEY).json()["tasks"].keys() == {"nli"}
    for headers in ({}, {"Authorization": "Bearer other"}, {"Authorization": "Basic sesame"}):
        assert keyed.post("/predict", json={"inputs": PAIR}, headers=headers).status_code == 401
    assert keyed.post("/review", json={"note": NOTE, "summary": SUMMARY}).status_code == 401
    assert [keyed.get(path).status_code for path in ("/", "/health", "/metrics")] == [200, 200, 401]
    monkeypatch.delenv("BIOMTDNN_API_KEY", raising=False)
    assert main(["serve", model, "--host", "0.0.0.0"]) == 1
    assert "BIOMTDNN_API_KEY" in capsys.readouterr().err


class Held:
    """Waits to be released, fails on the text "bad", and otherwise scores each text with its length."""

    linking = second_reader = omissions = precision = None

    def __init__(self, engine):
        self.manifest, self.method, self.sizes = engine.manifest, engine.method, []
        self.started, self.released = threading.Event(), threading.Event()

    def score(self, task, examples):
        self.started.set()
        assert self.released.wait(60)
        self.sizes.append(len(examples))
        if any(example.first == "bad" for example in examples):
            raise ValueError("bad zebra")
        scores = np.array([[-len(example.first)] * 3 for example in examples], float)
        return Scored(scores, InputStats(np.zeros(len(examples), bool)), vectors=-scores)


@pytest.mark.parametrize(("last", "sizes"), [("cccc", [1, 3]), ("bad", [1, 3, 1, 1, 1])])
def test_waiting_requests_share_a_batch_and_a_bad_one_harms_no_other(engine, last, sizes):
    shared = BatchingEngine(held := Held(engine), lambda count: None, lambda: None)
    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(shared.score, "nli", [Example("1", "a", "")])]
        assert held.started.wait(60)
        calls += [pool.submit(shared.score, "nli", [Example("1", text, "")]) for text in ("bb", "ccc", last)]
        while len(shared._waiting) < 3:
            held.released.wait(0.01)
        held.released.set()
    assert [call.result().scores[0, 0] for call in calls[:3]] == [-1, -2, -3]
    assert [call.result().vectors.tolist() for call in calls[:2]] == [[[1] * 3], [[2] * 3]]  # for corrections
    assert (calls[3].exception() is not None, held.sizes) == (last == "bad", sizes)


def test_a_full_queue_is_refused_at_once_and_a_failure_logs_no_text(engine, caplog):
    with client_of(held := Held(engine), max_requests=1) as client, ThreadPoolExecutor(1) as pool:
        first = pool.submit(client.post, "/predict", json={"inputs": ["bad", "a"]})
        assert held.started.wait(60)
        statuses = [
            client.post("/predict", json={"inputs": PAIR}).status_code,
            client.get("/health").status_code,
        ]
        held.released.set()
        assert (statuses, first.result().status_code) == ([429, 200], 500)
        assert client.post("/predict", json={"inputs": PAIR}).status_code == 200
    assert "ValueError" in caplog.text and "zebra" not in caplog.text + first.result().text


async def post(app, path, body, leaves):
    """Send a request as uvicorn does, from a client that goes once `leaves` is set. Give the status."""
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    unread, sent = [{"type": "http.request", "body": json.dumps(body).encode()}], []

    async def receive():
        return unread.pop() if unread else await leaves.wait() and {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": path, "query_string": b"", "headers": headers}
    await app(scope, receive, send)
    return sent[0]["status"]


def test_the_work_of_a_client_that_has_gone_is_dropped(engine, monkeypatch):
    app, queued = make_app(held := Held(engine)), threading.Semaphore(0)
    monkeypatch.setattr(batching, "Future", lambda: queued.release() or Future())
    monkeypatch.setattr(batching, "_MOST_EXAMPLES", 2)
    long = {"note": "Has a fever.", "statements": ["She has a fever" + "!" * n for n in range(6)]}

    async def clients():
        leaves, stays, calls = asyncio.Event(), asyncio.Event(), []
        for call in [
            ("/verify", long, leaves),  # in its first batch of three
            ("/predict", {"inputs": [PAIR] * 2}, leaves),  # waiting
            ("/predict", {"inputs": PAIR}, stays),
        ]:
            calls.append(asyncio.create_task(post(app, *call)))
            assert await asyncio.to_thread(lambda: queued.acquire(timeout=60) and held.started.wait(60))
        leaves.set()
        await asyncio.wait(calls[:2], timeout=10)
        held.released.set()
        return await asyncio.gather(*calls)

    assert (asyncio.run(clients()), held.sizes) == ([499, 499, 200], [2, 1])


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it measures glibc's heap")
def test_a_running_server_gives_back_cycles_and_the_holes_in_its_heap(monkeypatch):
    def resident_megabytes():
        return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000

    def serve_for_a_moment(server, sockets):
        blocks = [b"x" * 100_000 for _ in range(1000)]  # each is too small for a mapping of its own
        cycle = threading.Event()
        cycle.itself, left = cycle, weakref.ref(cycle)
        del blocks[::4], blocks[::3], blocks[::2], cycle  # three in four, so 75 MB
        before = resident_megabytes()
        asyncio.run(server.on_tick(0))
        assert left() is None and before - resident_megabytes() > 50

    monkeypatch.setattr(uvicorn.Server, "run", serve_for_a_moment)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    with listening.bind("127.0.0.1", 0, has_key=False) as listener:
        listening.run(None, listener)
    gc.unfreeze()


def test_a_model_that_transformers_runs_keeps_few_kernels_too(encoder, monkeypatch):
    folder = encoder("longformer", nli_head=True)
    monkeypatch.delenv("ONEDNN_PRIMITIVE_CACHE_CAPACITY", raising=False)
    load_engine(folder, Options(terminology="none"))
    assert os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] == "32"


def test_the_openapi_description_holds(engine):
    schema = schemathesis.openapi.from_asgi("/openapi.json", make_app(engine, key="sesame"))
    # A well-formed request may still be refused, since a text of spaces fits the description.
    left_out = [schemathesis.checks.CHECKS.get_one("positive_data_acceptance")]
    for operation in (found.ok() for found in schema.get_all_operations()):

        @hypothesis_settings(
            max_examples=15,
            deadline=None,
            derandomize=True,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(
            operation.as_strategy()
            | operation.as_strategy(generation_mode=schemathesis.GenerationMode.NEGATIVE)
            if operation.body
            else operation.as_strategy()
        )
        def holds(case):
            case.call_and_validate(headers=KEY, excluded_checks=left_out)

        holds()


def test_sigterm_lets_a_running_request_finish(model):
    body = json.dumps({"note": f"zebra {NOTE}", "statements": [SUMMARY] * 200})
    with serving(model) as server:
        server.get("/health?zebra")
        connection = HTTPConnection("127.0.0.1", server.port)
        connection.request("POST", "/verify", body, {"Content-Type": "application/json"})
        # The request has begun once it is counted as running, or as answered.
        while not re.search("running_requests 1|/verify", server.get("/metrics")):
            pass
        server.process.send_signal(signal.SIGTERM)
        assert len(json.load(connection.getresponse())) == 200
        assert server.process.wait(60) == 0
        assert "zebra" not in server.process.stderr.read()
