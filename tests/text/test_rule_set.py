import pickle

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.text.rule_set import RULES_VERSION, TextRules

LISTS = ["equivalents", "function_words", "general_words", "shorthand", "triggers"]


def test_saved_rules_read_back_the_same(tmp_path):
    built_in = TextRules.built_in()
    built_in.write(tmp_path / "rules")
    for copy in (TextRules.read(tmp_path / "rules"), pickle.loads(pickle.dumps(built_in))):
        assert (copy, copy.fingerprint, copy.version) == (built_in, built_in.fingerprint, RULES_VERSION)


def test_a_missing_list_is_the_built_in_one(tmp_path):
    assert TextRules.read(tmp_path / "absent") == TextRules.built_in()
    (tmp_path / "general_words.txt").write_text("blorp\n")
    rules = TextRules.read(tmp_path)
    assert rules.general_words == {"blorp"}
    assert rules.shorthand == TextRules.built_in().shorthand


@pytest.mark.parametrize("name", LISTS)
def test_the_fingerprint_counts_each_list_and_no_comment(tmp_path, name):
    TextRules.built_in().write(tmp_path)
    path = tmp_path / f"{name}.txt"
    lines = path.read_text(encoding="utf-8").splitlines()
    path.write_text("\r\n".join(["# A note.", "", *lines]), encoding="utf-8")
    assert TextRules.read(tmp_path).fingerprint == TextRules.built_in().fingerprint
    path.write_text("\n".join(lines[:-1]), encoding="utf-8")
    assert TextRules.read(tmp_path).fingerprint != TextRules.built_in().fingerprint


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("equivalents", b"# Groups.\nkidney renal\nliver\n", 3),
        ("function_words", b"a an\nThe\n", 2),
        ("general_words", b"patient\n\0\0\0\0", 2),
        ("general_words", b"patient\n\ncaf\xe9", 3),
        ("shorthand", b"# A list.\n\nHTN hypertension\n", 3),
        ("triggers", b"no, not\n", 1),
        ("triggers", b"[negated forward]\nno\n[negated sideways]\n", 3),
        ("version", b"one", 1),
    ],
)
def test_a_malformed_list_is_refused_by_file_and_line(tmp_path, name, content, line):
    (tmp_path / f"{name}.txt").write_bytes(content)
    with pytest.raises(BiomtdnnError, match=rf"{name}\.txt, line {line}: "):
        TextRules.read(tmp_path)


def test_the_rules_of_a_later_release_are_refused(tmp_path):
    (tmp_path / "version.txt").write_text(str(RULES_VERSION + 1))
    with pytest.raises(BiomtdnnError, match="Upgrade biomtdnn"):
        TextRules.read(tmp_path)
