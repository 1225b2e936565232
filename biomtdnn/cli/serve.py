"""The serve command."""

import argparse
import importlib.util
import os
from typing import Any

from biomtdnn.cli.options import add_answer_options, add_model, add_second_reader, open_model
from biomtdnn.errors import BiomtdnnError


def add_commands(commands: Any) -> None:
    parser = commands.add_parser("serve", help="answer over HTTP, with a page to paste a note into")
    add_model(parser)
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="any but loopback needs $BIOMTDNN_API_KEY")
    add("--port", type=int, default=8000, help="default: 8000; 0 takes any free one")
    add("--max-requests", metavar="N", type=int, default=64, help="running and waiting at once; default: 64")
    about = "sources kept in memory, so that an edited summary is checked quickly; default: 16; 0 keeps none"
    add("--remember", metavar="N", type=int, default=16, help=about)
    add_answer_options(parser)
    add_second_reader(parser)
    parser.set_defaults(run=_serve)


def _serve(arguments: argparse.Namespace) -> None:
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise BiomtdnnError("The server needs an extra. In the clone, run: pip install '.[serve]'")
    if arguments.max_requests < 1 or not 0 <= arguments.port <= 65535:
        raise BiomtdnnError("--max-requests must be at least 1, and --port from 0 to 65535.")
    if arguments.remember < 0:
        raise BiomtdnnError("--remember must be 0 or more.")

    from biomtdnn.server.listening import bind, run

    key = os.environ.get("BIOMTDNN_API_KEY", "").strip() or None
    with bind(arguments.host, arguments.port, has_key=key is not None) as listener:
        from biomtdnn.server.app import make_app

        limits = arguments.max_requests, arguments.remember
        run(make_app(open_model(arguments), arguments.task, key, *limits), listener)
