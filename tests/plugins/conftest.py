import os
import threading
from types import SimpleNamespace

import pytest
import uvicorn

from biomtdnn.plugins import grading
from biomtdnn.predictor import Predictor
from biomtdnn.server.app import make_app
from biomtdnn.server.listening import bind
from tests.checking.fakes import Reader

# Before DeepEval is imported. It must not find a key in a .env file either, or it would upload the results.
os.environ |= {"DEEPEVAL_TELEMETRY_OPT_OUT": "1", "DEEPEVAL_DISABLE_DOTENV": "1"}
os.environ.pop("CONFIDENT_API_KEY", None)


@pytest.fixture
def loads(monkeypatch, tmp_path):
    """Lists each load. The name `fake` gives a model that supports a sentence if the source has its words."""
    names, load = [], grading.biomtdnn.load

    def counted(name):
        names.append(name)
        return Predictor(Reader()) if name == "fake" else load(name)

    monkeypatch.setattr(grading.biomtdnn, "load", counted)
    monkeypatch.chdir(tmp_path)  # the tools write their logs in the working folder
    grading.open_checker.cache_clear()
    yield names
    grading.open_checker.cache_clear()


@pytest.fixture
def cases():
    """A source, and summaries of it to which the fake model gives these faithfulnesses."""
    summaries = {"She has a fever.": 1, "She has a fever. She takes warfarin.": 0.5, "": 0}
    return SimpleNamespace(source="She has a fever. She takes aspirin.", summaries=summaries)


@pytest.fixture(scope="module")
def checker_server():
    """The address of the real server on loopback, with the fake model and the key `sesame`."""
    with bind("127.0.0.1", 0, has_key=True) as listener:
        server = uvicorn.Server(uvicorn.Config(make_app(ServedReader(), key="sesame"), log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


class ServedReader(Reader):
    def score(self, task, examples, progress=False):
        return super().score(task, examples)
