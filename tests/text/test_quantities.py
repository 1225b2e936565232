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
        ("ninety eight . one", [(98.1, 98.1, None)]),
        ("she is sixty . two days ago", [(60, 60, None), (2, 2, "time")]),
        ("one oh one point four", [(101.4, 101.4, None)]),
        ("nought point two five mg, point five mg", [(0.25, 0.25, "mass"), (0.5, 0.5, "mass")]),
        ("at this point two things", [(2, 2, None)]),
        ("ninety eight six", [(98.6, 98.6, None)]),
        ("a hundred and fifty", [(150, 150, None)]),
        ("2½ mg, half a gram", [(2.5, 2.5, "mass"), (0.5, 0.5, "mass")]),
        ("a week and a half, a day or two", [(1.5, 1.5, "time"), (1, 2, "time")]),
        ("for an hour and 30 minutes", [(1.5, 1.5, "time")]),
        ("twenty thirty minutes, twenty five minutes", [(20, 30, "time"), (25, 25, "time")]),
        ("stones of 4 and 8 mm", [(4, 4, "length"), (8, 8, "length")]),
        ("on day 4 and 8 mg", [(4, 4, None), (8, 8, "mass")]),
        ("an OD, and drops OD", []),
        ("B12, the 2nd one, T2DM", []),
    ],
)
def test_figures_and_words_are_read(text, expected):
    assert [(q.low, q.high, q.dimension) for q in find_quantities(text)] == expected


@pytest.mark.parametrize(
    ("wordings", "in_a_fortnight"),
    [
        ("every Monday; on Sundays; weekly; once a week; q week; every 7 days; once-weekly", 2),
        ("fortnightly; every other week; q2w; every two weeks; alternate Tuesdays; once every 14 days", 1),
        ("Mondays and Thursdays; twice weekly; 2x/week; two days a week", 4),
        ("MWF; Mon/Wed/Fri; every Monday, Wednesday and Friday; three times per week", 6),
        ("every other day; on alternate days; q.o.d.; q48h; every second night", 7),
        ("daily; each morning; nocte; qAM; 5 mg od; q24h; every day", 14),
        ("QDS; six hourly; 6-hrly; q6 hours; four doses a day", 56),
    ],
)
def test_each_wording_of_a_frequency_is_read(wordings, in_a_fortnight):
    read = {one: find_quantities(one)[-1] for one in wordings.split("; ")}
    found = {one: (own.dimension, round(14 * own.low, 6)) for one, own in read.items()}
    assert found == dict.fromkeys(read, ("frequency", in_a_fortnight))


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
