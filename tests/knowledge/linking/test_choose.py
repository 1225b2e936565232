from types import SimpleNamespace

import pytest

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.linking.choose import open_linker
from biomtdnn.text.rules.rule_set import TextRules

TEXT = "chest pain, fever"
CHEST_PAIN = Mention(0, 10, "chest pain", "chest pain", "chest pain")
FEVER = Mention(12, 17, "fever", "fever", "fever")


def returning(linked):
    return SimpleNamespace(link=lambda texts: linked)


def test_the_default_is_the_dictionary_linker(terminology):
    assert open_linker(terminology).link([TEXT]) == [[CHEST_PAIN, FEVER]]


def test_a_linker_of_ones_own_is_put_in_order(terminology):
    assert open_linker(terminology, returning([[FEVER, CHEST_PAIN]])).link([TEXT]) == [[CHEST_PAIN, FEVER]]


@pytest.mark.parametrize(
    ("linked", "message"),
    [
        ([], "0 lists of mentions for 1 texts"),
        ([[{"start": 0}]], "must be a"),
        ([[Mention(11, 16, "fever", "fever", "fever")]], "11-16 is not the text"),
        ([[Mention(12, 99, "fever", "fever", "fever")]], "12-99 is not the text"),
        ([[CHEST_PAIN, Mention(6, 10, "pain", "pain", "pain")]], "6-10 overlaps"),
        ([[Mention(12, 17, "fever", "X1", "fever")]], "no concept 'X1'"),
    ],
)
def test_a_linker_of_ones_own_is_checked(terminology, linked, message):
    with pytest.raises(BiomtdnnError, match=message):
        open_linker(terminology, returning(linked)).link([TEXT])


def test_bad_choices_are_refused(terminology, tmp_path):
    with pytest.raises(BiomtdnnError, match="has none"):
        open_linker(terminology, object())
    with pytest.raises(BiomtdnnError, match="not both"):
        open_linker(terminology, returning([]), tmp_path / "ward.txt")
    with pytest.raises(BiomtdnnError, match=r"Cannot read .*absent"):
        open_linker(terminology, tmp_path / "absent")


def test_the_linker_reads_by_the_rules_that_it_is_given(terminology, tmp_path):
    (tmp_path / "shorthand.txt").write_text("fvr = fever\n")
    (tmp_path / "triggers.txt").write_text("[negated forward]\nsans\n")
    (tmp_path / "general_words.txt").write_text("rash\n")
    texts = ["sans fvr", "rash", "CP"]
    own = open_linker(terminology, None, None, TextRules.read(tmp_path)).link(texts)
    assert [[(one.id, one.negated) for one in found] for found in own] == [[("fever", True)], [], []]
    assert [len(found) for found in open_linker(terminology).link(texts)] == [0, 1, 1]
