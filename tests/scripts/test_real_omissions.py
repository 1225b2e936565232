"""The labelled facts of visits, and whether each note has them."""

import pytest

from benchmarks.accuracy.real_omissions.agreement import read_visits
from biomtdnn.data.real_errors import read_records

KINDS = "complaint finding denial history medication allergy result diagnosis plan follow-up"


@pytest.mark.parametrize("name", ["train", "dev", "test", "second"])
def test_the_labels_are_well_formed_and_split_by_visit_as_the_real_errors_are(name):
    visits = read_visits(name)
    errors = {
        (one["visit"], one["system"]): one for one in read_records("test" if name == "second" else name)
    }
    assert len(visits) == len({visit["visit"] for visit in visits})
    # Train also has visits of other files, for which no machine wrote a note.
    labelled = [one["visit"] for one in visits if name != "train" or one["part"].startswith("test")]
    expected = {visit for visit, _ in errors}
    assert labelled
    assert set(labelled) < expected if name == "second" else set(labelled) == expected

    for visit in visits:
        ids = [fact["id"] for fact in visit["facts"]]
        assert ids and len(ids) == len(set(ids))
        for fact in visit["facts"]:
            assert fact["kind"] in KINDS.split() and fact["severity"] in ("major", "minor")
            assert fact["wording"].endswith(".") and fact["words"]
            for place in fact["places"] + fact.get("superseded", []):
                assert place and all(0 <= start < end for start, end in place)
            clearest = fact["places"][0]
            assert all(clearest[0][0] <= start < end <= clearest[-1][1] for start, end in fact["words"])

        machines = {system: one for (other, system), one in errors.items() if other == visit["visit"]}
        assert sorted(note["system"] for note in visit["notes"]) == sorted([*machines, "clinician"])
        for note in visit["notes"]:
            assert [one["id"] for one in note["facts"]] == ids
            for one in note["facts"]:
                assert one["status"] in ("covered", "partly covered", "wrong", "omitted")
                assert bool(one["sentences"]) == (one["status"] != "omitted")
            if same := machines.get(note["system"]):
                assert (visit["part"], note["checksum"]) == (same["part"], same["checksum"])
                cited = {tuple(span) for one in note["facts"] for span in one["sentences"]}
                assert cited <= {(one["start"], one["end"]) for one in same["sentences"]}
