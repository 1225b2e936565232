"""`biomtdnn terminology`: build one, link text to it, and measure distances in it."""

import argparse
import json
import sys
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from typing import Any

from biomtdnn.errors import BiomtdnnError

_TERMINOLOGY_HELP = "embedded, open, a built folder, or the file, folder or zip of a release"
_LINES_A_BATCH = 256
_MAX_LINE = 1_000_000  # characters


def add_commands(subparsers: Any) -> None:
    group = subparsers.add_parser("terminology", help="build a terminology, link text, find distances")
    commands = group.add_subparsers(required=True, metavar="COMMAND")

    def add(name: str, run: Any, summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("--data", metavar="DIR", help="the data folder (default: $BIOMTDNN_DATA)")
        command.set_defaults(run=run)
        return command

    build = add("build", _build, "merge SNOMED CT, UMLS, RxNorm, ICD-10-CM, OBO or MeSH into a folder")
    build.add_argument("sources", nargs="+", metavar="SOURCE", help="a file, folder or zip; embedded; open")
    build.add_argument("--out", required=True, metavar="DIR", help="a folder that does not exist yet")
    kinds = ("all", "is-a")
    build.add_argument("--relations", choices=kinds, default="all", help="edges to keep (default: all)")
    umls = build.add_argument_group("UMLS filters", argument_default=argparse.SUPPRESS)
    names: dict[str, Any] = {"nargs": "+", "action": "extend"}
    umls.add_argument("--vocabularies", metavar="SAB", help="or all (default: SNOMEDCT_US)", **names)
    umls.add_argument("--definition-vocabularies", metavar="SAB", help="(default: all)", **names)
    umls.add_argument("--semantic-types", metavar="TYPE", help="ids such as T047, or names", **names)
    umls.add_argument("--language", metavar="LAT", help="(default: ENG)")
    umls.add_argument("--keep-suppressed", action="store_true", help="keep obsolete and suppressed rows")

    link = add("link", _link, "print the concepts in each line of a file, as JSON Lines")
    link.add_argument("terminology", metavar="TERMINOLOGY", help=_TERMINOLOGY_HELP)
    link.add_argument("file", metavar="FILE", help="UTF-8, one text a line; - for standard input")
    link.add_argument("--linker", metavar="FILE", help="MetaMap's output, in place of the built-in linker")
    link.add_argument("--shorthand", metavar="FILE", help="more clinical shorthand")
    link.add_argument("--rules", metavar="FILE", help="more triggers and headings")

    distance = add("distance", _distance, "print the path length, relation and path between two concepts")
    distance.add_argument("terminology", metavar="TERMINOLOGY", help=_TERMINOLOGY_HELP)
    distance.add_argument("ids", nargs=2, metavar="ID")

    texts = add("texts", _texts, "print a task's distinct texts as input for MetaMap")
    texts.add_argument("task", metavar="TASK", help="a built-in task or a YAML file")
    place = "the task's zip or folder, if not in the data folder"
    texts.add_argument("--location", metavar="PATH", help=place)
    texts.add_argument("--splits", nargs="+", metavar="NAME", help="(default: all)")


def _build(args: argparse.Namespace) -> None:
    from biomtdnn.knowledge.readers.umls import UmlsFilter
    from biomtdnn.knowledge.terminology.sources import build_terminology

    filters = {key: value for key, value in vars(args).items() if key in asdict(UmlsFilter())}
    built = build_terminology(args.sources, args.out, relations=args.relations, data=args.data, **filters)
    print(f"Built {built.name} in {args.out}: {len(built):,} concepts, fingerprint {built.fingerprint}")


def _link(args: argparse.Namespace) -> None:
    from biomtdnn.knowledge.linking.choose import open_linker
    from biomtdnn.knowledge.terminology.sources import open_terminology

    lines = _lines(args.file)
    batch = list(islice(lines, _LINES_A_BATCH))  # a wrong file name is refused before a long build
    terminology = open_terminology(args.terminology, args.data)
    linker = open_linker(terminology, args.linker, args.shorthand, args.rules)
    while batch:
        for mentions in linker.link(batch):
            print(json.dumps({"mentions": [asdict(mention) for mention in mentions]}))
        batch = list(islice(lines, _LINES_A_BATCH))


def _lines(file: str) -> Iterator[str]:
    try:
        source = sys.stdin.fileno() if file == "-" else file
        with open(source, encoding="utf-8-sig", closefd=file != "-") as text:
            for number, line in enumerate(iter(lambda: text.readline(_MAX_LINE + 2), ""), 1):
                line = line.removesuffix("\n")
                if len(line) > _MAX_LINE:
                    problem = f"{file}, line {number}: longer than {_MAX_LINE:,} characters."
                    raise BiomtdnnError(problem, "Split it.")
                yield line
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise BiomtdnnError(f"{file} is not UTF-8 text. Save it as UTF-8, one text a line.") from None


def _distance(args: argparse.Namespace) -> None:
    from biomtdnn.knowledge.terminology.sources import open_terminology

    terminology = open_terminology(args.terminology, args.data)
    path = terminology.path(*args.ids)
    print("none" if path is None else len(path) - 1)
    print(f"relation: {terminology.relation(*args.ids)}")
    if path is not None:
        print(f"path: {terminology.describe_path(*args.ids)}")
        print(f"ids: {' '.join(path)}")


def _texts(args: argparse.Namespace) -> None:
    from biomtdnn.data.loading import load_split
    from biomtdnn.data.tasks import load_task
    from biomtdnn.knowledge.linking.metamap import write_metamap_input

    task = load_task(args.task)
    if task.generator:
        raise BiomtdnnError(f"{task.name} is generated from a terminology and has no texts of its own.")
    splits = [load_split(task, name, args.data, args.location) for name in args.splits or task.splits]
    texts = (text for split in splits for row in split.examples for text in (row.first, row.second) if text)
    write_metamap_input(list(dict.fromkeys(texts)), sys.stdout)
