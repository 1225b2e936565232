"""An edited summary is checked again only where it changed, and gets the answers of a first check."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from fastapi.testclient import TestClient

from biomtdnn import BiomtdnnError, Note, Predictor
from biomtdnn.checking import recent
from biomtdnn.checking.batch.rows import check_group, sharing_sources
from biomtdnn.checking.checker import Checker
from biomtdnn.checking.memo import Memo
from biomtdnn.checking.recent import RecentSources
from biomtdnn.data.summaries import SummaryRow
from biomtdnn.server import clients
from biomtdnn.server.app import make_app
from tests.checking.fakes import Reader
from tests.checking.test_omissions import VISIT, Marker, WordVectors

SENTENCES = [
    "She has left knee pain.",
    "She has hay fever.",
    "She takes warfarin 5 mg.",
    "It is left knee pain.",
    "She takes warfarin 10 mg.",
    "She has no hay fever.",
    "Signed electronically.",
]
SUMMARY = " ".join(SENTENCES[:3])
EDITED = SUMMARY.replace("has hay fever", "sleeps")


class CountingMarker(Marker):
    rows = 0

    def score(self, task, examples):
        self.rows += len(examples) * (task == "fact-coverage")
        return super().score(task, examples)


@pytest.fixture
def engine(monkeypatch):
    vectors = WordVectors()
    monkeypatch.setattr("biomtdnn.checking.omissions.finder.open_sentence_encoder", lambda _: vectors)
    engine = Reader(512)
    engine.omissions = CountingMarker()
    return engine


def read_by(engine, action):
    """Count the claims, the source's stretches and the facts that the models read."""
    marker = engine.omissions
    engine.premises, marker.stretches, marker.rows = [], 0, 0
    action()
    return len(engine.premises), marker.stretches, marker.rows


def test_only_an_edited_sentence_and_the_facts_that_it_touches_are_read_again(engine):
    model = Predictor(engine)
    claims, stretches, rows = read_by(engine, lambda: model.review(VISIT, SUMMARY))
    assert (claims, stretches) == (3, 1)
    assert read_by(engine, lambda: model.review(VISIT, SUMMARY)) == (0, 0, 0)
    assert read_by(engine, lambda: model.verify(VISIT, SUMMARY)) == (0, 0, 0)
    claims, stretches, again = read_by(engine, lambda: model.review(VISIT, EDITED))
    assert (claims, stretches) == (1, 0) and 0 < again < rows
    model.forget()
    assert read_by(engine, lambda: model.review(VISIT, SUMMARY)) == (3, 1, rows)
    keeping_none = Predictor(engine, remember=0)
    assert [read_by(engine, lambda: keeping_none.review(VISIT, SUMMARY)) for _ in "12"] == [(3, 1, rows)] * 2


def test_any_run_of_edits_gets_the_answers_of_first_checks_in_any_threads(engine):
    rng, model = random.Random(0), Predictor(engine)
    sources = [VISIT, VISIT.replace("5 mg", "10 mg"), [Note(VISIT, "a")]]
    jobs = [(rng.choice(sources), " ".join(rng.choices(SENTENCES, k=rng.randint(0, 4)))) for _ in range(24)]
    expected = [Checker(engine).review(*job) for job in jobs]
    assert [model.review(*job) for job in jobs] == expected
    model.forget()
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda job: model.review(*job), jobs)) == expected


def test_a_sentence_that_refers_back_follows_the_one_before(engine):
    model = Predictor(engine)
    for before in SENTENCES[:2]:
        assert before in model.verify(VISIT, f"{before} It is mild.")[1].claims[0].text


def test_a_change_to_a_verdict_reaches_no_later_one(engine):
    model = Predictor(engine)
    model.verify(VISIT, SUMMARY)[0].probabilities.clear()
    assert model.verify(VISIT, SUMMARY) == list(Checker(engine).verify(VISIT, SUMMARY))


def reads(sources, *texts):
    """Lend each source in turn, and list those that had to be read."""
    read = []
    for text in texts:
        with sources.lending(text, lambda _, text=text: read.append(text)):
            pass
    return read


def test_the_sources_are_bounded_in_number_in_length_and_in_uses(monkeypatch):
    assert reads(RecentSources.holding(2), *"abacab") == [*"abcb"]
    monkeypatch.setattr(recent, "MOST_CHARACTERS", 5)
    texts = ["aaa", "bb", "aaa", "toolong", "toolong", "aaa", "cc", "bb"]
    assert reads(RecentSources.holding(9), *texts) == ["aaa", "bb", "toolong", "toolong", "cc", "bb"]
    assert reads(RecentSources.holding(1), *"a" * 150) == ["a", "a"]
    with pytest.raises(BiomtdnnError, match="remember is a number"):
        RecentSources.holding(-1)


def test_notes_that_differ_in_anything_are_other_sources():
    noon = datetime(2024, 3, 4, 12, tzinfo=UTC)
    same_instant = noon.astimezone(timezone(timedelta(hours=13)))  # and another day
    sources = ["a", Note("a"), Note("a", "x"), Note("a", title="x"), Note("a", date=noon)]
    sources.append(Note("a", date=same_instant))
    assert len(reads(RecentSources.holding(9), *sources, *sources)) == len(sources)


def test_a_source_is_not_kept_if_it_was_in_use_at_a_failure_or_when_all_were_forgotten():
    sources = RecentSources.holding(2)
    with sources.lending("a", str):
        sources.forget()
    with pytest.raises(KeyError), sources.lending("b", str):
        raise KeyError
    assert reads(sources, "a", "b") == ["a", "b"]


def test_a_memo_keeps_the_latest_within_its_size_and_answers_for_more():
    memo, asked = Memo(most=4), []

    def work(keys):
        asked.extend(keys)
        return map(str.upper, keys)

    assert memo.each(["aa", "b", "aa", "ccc"], work) == ["AA", "B", "AA", "CCC"]
    assert memo.each(["ccc", "b", "aa"], work) == ["CCC", "B", "AA"]
    assert asked == ["aa", "b", "ccc", "b", "aa"]


def test_a_tables_row_takes_nothing_from_the_summaries_before_it(engine):
    checker, row = Checker(engine), SummaryRow(number=1, id="1", note=VISIT, summary=SUMMARY)
    read = sharing_sources(checker)
    first, second = (read_by(engine, lambda: check_group(checker, [row], read)) for _ in "12")
    assert second == (first[0], 0, first[2])


def post(client, summary):
    return client.post("/review", json={"note": VISIT, "summary": summary}).json()


def test_the_server_spares_a_client_only_its_own_earlier_work(engine):
    engine.omissions = None
    app = make_app(engine)
    one, other = (TestClient(app, base_url="http://localhost") for _ in "12")
    counts = []
    for client, summary in ((one, SUMMARY), (one, EDITED), (other, EDITED), (other, EDITED)):
        expected, engine.premises = Checker(engine).review(VISIT, summary).to_dict(), []
        assert post(client, summary) == expected
        counts.append(len(engine.premises))
    assert counts == [3, 1, 3, 0]

    engine.premises = []
    for _ in "12":  # a name that others could guess is not taken
        assert one.post(
            "/verify", json={"note": VISIT, "statements": SUMMARY}, headers={"Cookie": f"{clients.COOKIE}=me"}
        ).cookies
    keeping_none = TestClient(make_app(engine, remember=0), base_url="http://localhost")
    assert post(keeping_none, SUMMARY) == post(keeping_none, SUMMARY) and not keeping_none.cookies
    assert len(engine.premises) == 4 * 3


def test_the_server_forgets_an_idle_source_with_no_further_request(engine, monkeypatch):
    engine.omissions, forgotten, forget = None, threading.Event(), RecentSources.forget_idle
    monkeypatch.setattr(clients, "KEPT_SECONDS", -1)
    monkeypatch.setattr(RecentSources, "forget_idle", lambda *own: (forget(*own), forgotten.set()))
    with TestClient(make_app(engine), base_url="http://localhost") as client:
        post(client, SUMMARY)
        assert forgotten.wait(30)
        post(client, SUMMARY)
    assert len(engine.premises) == 2 * 3
