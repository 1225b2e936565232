"""A damaged glossary or ranges.yaml is refused when it is read, by its file and place."""

import random
import re

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.facts.sources import FactLists

LISTS = FactLists.read()


def refusal(folder, name, content):
    if not folder.exists():
        LISTS.write(folder)
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(BiomtdnnError, match=re.escape(str(folder / name))) as caught:
        FactLists.read(folder)
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("normal: [36, 37.5,", "normal: [36,", "measures.temperature.normal"),
        ("low: [35, low temperature,", "low: [low temperature, 35,", "measures.temperature.low"),
        ("low: [35, low temperature, hypothermia, hypothermic]", "low: 35", "measures.temperature.low"),
        ("high: [38,", "high: [30,", "measures.temperature: the limits must rise"),
        ("{C: [1, 24, 44]", "{C: [1, 24]", "measures.temperature.units.C"),
        ("    zero: {F: 32}", "    zeros: {F: 32}", "Did you mean 'zero'"),
        ("names: [INR]", "names: []", "measures.INR.names"),
        ("names: [INR]", "names: ['']", "measures.INR.names"),
        ("names: [INR]", "names: [2020-13-01]", "not valid YAML"),
        ("blood: [serum,", "blood: ['(serum',", "words.blood"),
        ("link: [is,", "link: ['(?P<first>is)',", "words.link"),
        ("measures:\n", "measures: [\n", "line 1"),
    ],
)
def test_a_mistake_in_the_ranges_is_named_by_its_place(tmp_path, old, new, place):
    assert place in refusal(tmp_path / "facts", "ranges.yaml", LISTS.ranges_text.replace(old, new, 1))


def test_ranges_that_are_empty_zeroed_or_cut_anywhere_are_refused(tmp_path):
    whole = LISTS.ranges_text.rstrip().encode()
    cut = [whole[:size] for size in random.Random(0).sample(range(len(whole)), 40)]
    for content in [b"", b"\0" * 100, b"- 1", b"\xff\xfe", whole[:-1], *cut]:
        refusal(tmp_path / "facts", "ranges.yaml", content)


@pytest.mark.parametrize(
    "line",
    [b"ache", b"a = ", b" = b", b"a = b = c", b"ache,  = pain", b"ache = >", b"\0\0", b"\xe9 = e"],
)
def test_a_bad_glossary_line_is_named_by_its_number(tmp_path, line):
    assert "line 3:" in refusal(tmp_path / "facts", "glossary.txt", b"# Words\nemesis = vomiting\n" + line)


def test_an_emptied_glossary_is_refused(tmp_path):
    assert "no entries" in refusal(tmp_path / "facts", "glossary.txt", "")


def test_lists_saved_by_a_windows_editor_read_the_same(tmp_path):
    LISTS.write(tmp_path / "facts")
    for path in (tmp_path / "facts").iterdir():
        path.write_text(path.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert FactLists.read(tmp_path / "facts") == LISTS
