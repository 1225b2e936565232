"""Which of a user's rows stay together when `adapt` holds some out."""

import pytest

from biomtdnn import BiomtdnnError
from biomtdnn.data.labelled_rows import read_labelled_rows
from biomtdnn.data.tasks import load_task
from biomtdnn.files.archives import SourceFile


@pytest.fixture
def read(tmp_path):
    def rows(header, row, label="neutral"):
        (tmp_path / "a.csv").write_text(
            f"label,{header}\n" + "".join(f"{label},{row(n)}\n" for n in range(12))
        )
        return read_labelled_rows(SourceFile(tmp_path / "a.csv"), load_task("clinical-sample"), {}, True)

    return rows


@pytest.mark.parametrize(
    ("header", "row", "groups", "warned"),
    [
        ("premise,hypothesis", lambda n: f"p{n},h{n // 2}", 6, False),
        ("premise,hypothesis", lambda n: f"p{n // 2},h{n % 2}", 6, True),
        ("patient,premise,hypothesis", lambda n: f"{n},p{n},h{n // 2}", 12, False),
        ("patient,premise,hypothesis", lambda n: f"{n},p{n // 3},h", 4, False),
        ("patient,note,premise,hypothesis", lambda n: f"{n},ok,p{n},h", 12, True),
        ("note_id,note,statement", lambda n: f"{n},note {n // 6},s{n}", 2, False),
        ("note,premise,hypothesis", lambda n: f"{'check' * (n == 3)},p{n},h{n}", 12, False),
    ],
)
def test_groups_that_share_text_are_joined_unless_too_few_would_be_left(read, header, row, groups, warned):
    rows = read(header, row)
    assert (len({one.group for one in rows.examples}), bool(rows.warnings)) == (groups, warned)


def test_an_unknown_label_gets_advice_that_adapt_can_follow(read):
    with pytest.raises(BiomtdnnError, match=r"line 2: unknown label.*remove the row\.$"):
        read("premise,hypothesis", lambda n: f"p{n},h{n}", label="-")


def test_a_source_in_a_column_called_notes_gets_its_remedy(read):
    with pytest.raises(BiomtdnnError, match="Call the column of a source's text 'note'"):
        read("notes,statement", lambda n: f"p{n},s{n}")
