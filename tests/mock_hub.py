"""A hub in this process that speaks the real one's protocol. No socket is opened."""

import functools
import hashlib
import importlib
import re
from pathlib import Path
from urllib.parse import unquote

import huggingface_hub

NAME, OLD, NEW = "owner/model", "a" * 40, "b" * 40


class MockHub:
    def __init__(self, http):
        self.http, self.requests, self.is_gated, self.is_down = http, [], False, False
        self.commits, self.refs = {}, {"main": NEW, "v1": OLD, "refs/pr/1": OLD, OLD: OLD, NEW: NEW}

    def __call__(self, request):
        self.requests.append(path := request.url.raw_path.decode().partition("?")[0])
        if self.is_down:
            raise self.http.ConnectError("down")
        found = re.fullmatch(rf"(?:/api/models)?/{NAME}(?:/(resolve|revision|tree)/([^/]+)/?(.*))?", path)
        if not found:
            return self.refuse(404, "RepoNotFound")
        if self.is_gated:
            return self.refuse(401, "GatedRepo")
        if (commit := self.refs.get(unquote(found[2] or "main"))) is None:
            return self.refuse(404, "RevisionNotFound")
        files = {file.name: file.read_bytes() for file in Path(self.commits[commit]).iterdir()}
        ids = {name: hashlib.sha1(body).hexdigest() for name, body in files.items()}
        if found[1] not in ("resolve", "tree"):
            siblings = [{"rfilename": name} for name in files]
            return self.http.Response(200, json={"id": NAME, "sha": commit, "siblings": siblings})
        if found[1] == "tree" and not found[3]:
            rows = [{"type": "file", "path": one, "size": len(files[one]), "oid": ids[one]} for one in files]
            return self.http.Response(200, json=rows)
        if found[3] not in files:
            return self.refuse(404, "EntryNotFound", commit)
        headers = {"X-Repo-Commit": commit, "ETag": ids[found[3]]}
        return self.http.Response(200, headers=headers, content=files[found[3]])

    def refuse(self, status, code, commit=""):
        return self.http.Response(status, headers={"X-Error-Code": code, "X-Repo-Commit": commit})


def serve_hub(encoder, tmp_path, monkeypatch):
    http = importlib.import_module(type(huggingface_hub.get_session()).__module__.partition(".")[0])
    mock = MockHub(http)
    mock.commits = {OLD: encoder("roberta", nli_head=True), NEW: encoder(nli_head=True)}
    mock.snapshot = tmp_path / "cache/models--owner--model/snapshots" / NEW
    connect = functools.partial(http.Client, transport=http.MockTransport(mock))
    monkeypatch.setattr("huggingface_hub.utils._http._GLOBAL_CLIENT", None)
    monkeypatch.setattr("huggingface_hub.utils._http._GLOBAL_CLIENT_FACTORY", connect)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    return mock
