import functools
import gc
import http.server
import os
import threading
from pathlib import Path

import pytest
import yaml

import biomtdnn
from biomtdnn.data.tasks import load_task

REAL_DATA = os.environ.get("BIOMTDNN_DATA")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("BIOMTDNN_DATA does not name a folder of the public data sets")
    return Path(REAL_DATA).resolve()


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """No test sees the user's data folder by accident, or writes to the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("BIOMTDNN_DATA", raising=False)
        patch.setenv("BIOMTDNN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def quick_collections():
    """Each run ends with a full collection, which need not walk the libraries' millions of objects again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """encoder(family, nli_head=False) gives the folder of a tiny stock checkpoint."""
    from tests.tiny import write_encoder

    @functools.cache
    def folder(family="bert", nli_head=False):
        return write_encoder(tmp_path_factory.mktemp(family), family, nli_head)

    return folder


@pytest.fixture(scope="session")
def tiny_tasks(tmp_path_factory):
    from tests.tiny import write_tasks

    return write_tasks(tmp_path_factory.mktemp("tasks"))


@pytest.fixture(scope="session")
def more_tasks(tmp_path_factory):
    from tests.tiny import write_more_tasks

    return write_more_tasks(tmp_path_factory.mktemp("more-tasks"))


@pytest.fixture(scope="session")
def snomed(tmp_path_factory):
    from tests.knowledge.invented import write_rf2_zip

    return str(write_rf2_zip(tmp_path_factory.mktemp("snomed")))


@pytest.fixture(scope="session")
def word_vectors(tmp_path_factory):
    from tests.tiny import write_vectors

    return write_vectors(tmp_path_factory.mktemp("vectors") / "tiny.txt")


@pytest.fixture(scope="session")
def defining_terminology(snomed, tmp_path_factory):
    """The invented SNOMED CT, with two definitions for each concept."""
    import networkx as nx

    source = biomtdnn.open_terminology(snomed)
    graph = nx.MultiDiGraph(source.graph)
    for concept in source.concepts():
        texts = [f"Signs of {concept.name}.", f"The patient has {concept.name} now."]
        graph.add_node(concept.id, synonyms=list(concept.synonyms), definitions=texts)
    return str(biomtdnn.open_terminology(graph).folder)


@pytest.fixture(scope="session")
def settings(encoder, tiny_tasks):
    """Overrides that turn the built-in `finetune-open` into a tiny run."""
    return {
        "encoder": encoder(),
        "tasks": [tiny_tasks["nli"]],
        "init_from": None,
        "terminology": None,
        "epochs": 2,
        "batch_size": 8,
        "learning_rate": 1e-3,
        "precision": "fp32",
    }


@pytest.fixture
def run(settings, tmp_path):
    """run(name, **changes) trains into a folder of that name, and gives the folder."""

    def train(folder="run", /, **changes):
        biomtdnn.train("finetune-open", **settings | changes, output=tmp_path / folder)
        return tmp_path / folder

    return train


@pytest.fixture
def hub(encoder, tmp_path, monkeypatch):
    """A mock of the Hugging Face hub, and an empty cache for it."""
    from tests.mock_hub import serve_hub

    return serve_hub(encoder, tmp_path, monkeypatch)


@pytest.fixture
def server(monkeypatch):
    """A local web server. `pages` maps a path to bytes, or to (announced length, bytes); the rest is 503."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    finished = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            web.requests.append(self.path)
            if web.silent:
                finished.wait()
            elif (page := web.pages.get(self.path)) is None:
                self.send_error(503)
            else:
                length, body = page if isinstance(page, tuple) else (len(page), page)
                self.send_response(200)
                self.send_header("Content-Length", str(length))
                self.end_headers()
                self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    web = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    web.pages, web.requests, web.silent, web.url = {}, [], False, f"http://127.0.0.1:{web.server_port}"
    threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
    yield web
    finished.set()
    web.shutdown()
    web.server_close()


@pytest.fixture
def own_task(tmp_path):
    """Write a user's task file, and its train.csv if given."""

    def write(table=None, **settings):
        if table is not None:
            (tmp_path / "train.csv").write_text(table, encoding="utf-8")
        usual = {"type": "pair", "labels": ["absent", "present"], "splits": {"train": "train.csv"}}
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(usual | settings), encoding="utf-8")
        return load_task(tmp_path / "mine.yaml")

    return write
