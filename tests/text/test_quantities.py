import pytest

from biomtdnn.text.values.quantities import find_quantities


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,000 mg", [(1000, 1000, "mass")]),
        ("twenty five M G", [(25, 25, "mass")]),
        ("one twenty over seventy", [(120, 120, None), (70, 70, None)]),
        ("six point seven", [(6.7, 6.7, None)]),
        ("nineteen ninety three", [(1993, 1993, None)]),
        ("two thousand and eight", [(2008, 2008, None)]),
        ("four and a half years", [(4.5, 4.5, "time")]),
        ("for 6-8 weeks", [(6, 8, "time")]),
        ("a one by two inch wound", [(1, 1, "length"), (2, 2, "length")]),
        ("a 5 x 4 cm mass", [(5, 5, "length"), (4, 4, "length")]),
        ("two packs a day", [(2, 2, None)]),
        ("q6h, or t.i.d.", [(4, 4, "frequency"), (3, 3, "frequency")]),
        ("in her 60s", [(60, 69, None)]),
        ("the 80's to 90s", [(80, 89, None), (90, 99, None)]),
        ("for 30secs", [(30, 30, "time")]),
        ("1,234.5 mg", [(1234.5, 1234.5, "mass")]),
        ("for 3/7", [(3, 3, "time")]),
        ("120/70, 90/52", [(120, 120, None), (70, 70, None), (90, 90, None), (52, 52, None)]),
        ("5 x 10^9/L", [(5, 5, "count per volume")]),
        ("3 moles, 2 NG tubes, 2 U/S scans", [(3, 3, None), (2, 2, None), (2, 2, None)]),
        ("B12, the 2nd one, T2DM", []),
    ],
)
def test_figures_and_words_are_read(text, expected):
    assert [(q.low, q.high, q.dimension) for q in find_quantities(text)] == expected


@pytest.mark.parametrize(
    ("stated", "claimed", "agrees"),
    [
        ("0.5 cm", "5 mm", True),
        ("0.5 cm", "5 cm", False),
        ("2/52", "14 days", True),
        ("6 months", "half a year", True),
        ("38 C", "100.4 F", True),
        ("38 C", "102 F", False),
        ("10 kg", "22 lb", True),
        ("1.2 g/dL", "12 g/L", True),
        ("47 minutes", "about 45 minutes", True),
        ("47 minutes", "45 minutes", False),
        ("4.4", "4", True),
        ("4.4", "4.0", False),
        ("20 mEq", "20 mmol", False),
        ("5 mg", "5 ml", False),
    ],
)
def test_units_are_converted_before_comparing(stated, claimed, agrees):
    assert find_quantities(stated)[0].agrees_with(find_quantities(claimed)[0]) == agrees


@pytest.mark.parametrize(
    ("stated", "limit", "expected"),
    [("3 days", "more than a week", False), ("131", "below 135", True), ("135", "below 135", None)],
)
def test_a_limit_is_compared_where_that_is_clear(stated, limit, expected):
    assert find_quantities(stated)[0].is_within(find_quantities(limit)[0]) is expected
