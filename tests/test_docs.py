"""The manual's links lead somewhere, and so does each mention of a page in the code."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
INDEX = ROOT / "docs/README.md"
MANUAL = sorted(ROOT.glob("docs/*/*.md"))
PAGES = [
    INDEX,
    *MANUAL,
    *sorted(ROOT.glob("*.md")),
    *sorted(ROOT.glob("tasks/*/*.md")),
    ROOT / "scripts/README.md",
]
SOURCE_FOLDERS = ("biomtdnn", "benchmarks", "configs", "scripts", "tasks", "tests")
SOURCE_SUFFIXES = {".py", ".sh", ".yaml", ".txt", ".md", ".jinja", ".html", ".js"}
RELEASED_FILES = ROOT / "tests/release"  # as past releases wrote them


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    titles = re.findall(r"^#+ (.*)", prose(page), flags=re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


def links(page):
    """List the (file, anchor) of each link that stays in the repository."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / name if name else page).resolve(), anchor) for name, anchor in found]


def leads_somewhere(target, anchor):
    # A heading that stands twice on a page would take the link to the first, which may be the wrong one.
    return target.exists() and (not anchor or anchors(target).count(anchor) == 1)


def source_files():
    paths = (path for folder in SOURCE_FOLDERS for path in (ROOT / folder).rglob("*"))
    sources = [path for path in paths if path.suffix in SOURCE_SUFFIXES]
    sources += [ROOT / "Makefile", ROOT / "pyproject.toml"]
    return [path for path in sources if not path.is_relative_to(RELEASED_FILES)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_each_link_has_its_page_and_heading(page):
    assert [link for link in links(page) if not leads_somewhere(*link)] == []


def test_the_index_lists_every_page():
    listed = {target for target, _ in links(INDEX)}
    pages = {page.resolve() for page in ROOT.glob("docs/**/*.md") if page != INDEX}
    assert pages - listed == set()


def test_each_page_that_the_code_names_exists():
    mentions = [
        (str(path.relative_to(ROOT)), name, anchor)
        for path in source_files()
        for name, anchor in re.findall(r"\b(docs/[\w/-]+\.md)#?([\w-]*)", path.read_text(encoding="utf-8"))
    ]
    assert mentions
    assert [(path, name) for path, name, anchor in mentions if not leads_somewhere(ROOT / name, anchor)] == []


def test_ci_runs_the_test_command_of_the_readme():
    [command] = re.findall(r"^make test\b", (ROOT / "README.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert command in (ROOT / ".ci/run").read_text(encoding="utf-8").splitlines()
