import pickle

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.text.rules.rule_set import RULES_VERSION, TextRules
from tests.text.marked import check

LISTS = [
    "equivalents",
    "function_words",
    "general_words",
    "headings",
    "senses",
    "shorthand",
    "triggers",
    "words",
]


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
        ("senses", b"PE only with: clot\nPE with: clot\n", 2),
        ("senses", b"heart attack never with: _ risk\n", 1),
        ("senses", b"PE never with: on _ | | _ _\n", 1),
        ("shorthand", b"# A list.\n\nHTN hypertension\n", 3),
        ("triggers", b"no, not\n", 1),
        ("triggers", b"[negated forward]\nno\n[negated sideways]\n", 3),
        ("headings", b"[heading family]\nkin\n[heading cousins]\n", 3),
        ("words", b"[words yes]\naye\n\n[words perhaps]\n", 4),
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


OWN_RULES = """# Our ward's.
[negated forward]
Nix, kein
[heading family]
Familienanamnese
[nothing none]
never
[words no]
nein
"""


def test_a_users_file_extends_and_overrides_the_lists_and_is_saved_with_them(tmp_path):
    (tmp_path / "ward.txt").write_text(OWN_RULES.replace("\n", "\r\n"), encoding="utf-8-sig")
    rules = TextRules.built_in().extended(tmp_path / "ward.txt")
    rules.write(tmp_path / "saved")
    assert rules.fingerprint != TextRules.built_in().fingerprint
    for own in (rules, TextRules.read(tmp_path / "saved")):
        check(
            "Nix {-:fever}. Never {:gout}. No {-:rash}.\n{-:Cough}: nein\nFamilienanamnese: {@:asthma}", own
        )
    check("Nix {:fever}. Never {-:gout}.\n{:Cough}: nein\nFamilienanamnese: {:asthma}")


@pytest.mark.parametrize(("content", "line"), [("nix\n", 1), (OWN_RULES + "\n[heading kin]\n", 11)])
def test_a_fault_in_a_users_file_is_named_by_its_own_line(tmp_path, content, line):
    (tmp_path / "ward.txt").write_text(content)
    with pytest.raises(BiomtdnnError, match=rf"ward\.txt, line {line}: "):
        TextRules.built_in().extended(tmp_path / "ward.txt")
