"""Print how far two labellings of the same visits agree on the facts, and on which notes omit them.

python -m benchmarks.accuracy.real_omissions.agreement
"""

import json
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import cohen_kappa_score

from biomtdnn.files.locations import builtin_folder


def read_visits(name: str) -> list[dict]:
    lines = (builtin_folder("tasks") / "real-omissions" / f"{name}.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def _shared_share(first: list[list[int]], second: list[list[int]]) -> float:
    """The share of the characters in either list of spans that are in both."""
    one, other = ({at for start, end in spans for at in range(start, end)} for spans in (first, second))
    return len(one & other) / len(one | other)


def _likeness(first: dict, second: dict) -> float:
    places = _shared_share(
        *([span for place in fact["places"] for span in place] for fact in (first, second))
    )
    # One turn often states several facts, and only their key words tell them apart.
    return places + _shared_share(first["words"], second["words"]) if places else 0.0


def match_facts(first: list[dict], second: list[dict]) -> list[tuple[dict, dict]]:
    """Pair facts whose places overlap, one to one. Offsets alone decide, so no label shapes its own score."""
    likeness = np.array([[_likeness(one, other) for other in second] for one in first])
    rows, columns = linear_sum_assignment(likeness, maximize=True)
    return [
        (first[row], second[column])
        for row, column in zip(rows, columns, strict=True)
        if likeness[row, column]
    ]


def _statuses(visit: dict) -> dict[tuple[str, str], str]:
    return {(note["system"], one["id"]): one["status"] for note in visit["notes"] for one in note["facts"]}


def _agreement(pairs: list[tuple[Any, Any]]) -> dict[str, float]:
    same = sum(first == second for first, second in pairs)
    kappa = cohen_kappa_score(*zip(*pairs, strict=True))
    return {"pairs": len(pairs), "same": same, "kappa": round(float(kappa), 3)}


def _matched(listed: list[dict], matched: list[dict]) -> dict[str, int]:
    return {
        "listed": len(listed),
        "matched": len(matched),
        "major": sum(fact["severity"] == "major" for fact in listed),
        "major_matched": sum(fact["severity"] == "major" for fact in matched),
    }


def measure() -> dict[str, Any]:
    test = {visit["visit"]: visit for visit in read_visits("test")}
    visits = [(test[visit["visit"]], visit) for visit in read_visits("second")]
    facts, statuses = [], []
    for first, second in visits:
        matches = match_facts(first["facts"], second["facts"])
        first_status, second_status = _statuses(first), _statuses(second)
        facts += matches
        statuses += [
            (first_status[note["system"], one["id"]], second_status[note["system"], other["id"]])
            for note in first["notes"]
            for one, other in matches
        ]
    return {
        **{
            name: _matched(
                [fact for pair in visits for fact in pair[side]["facts"]], [pair[side] for pair in facts]
            )
            for side, name in enumerate(("first", "second"))
        },
        **{key: _agreement([(one[key], other[key]) for one, other in facts]) for key in ("kind", "severity")},
        "status": _agreement(statuses),
        "omitted": _agreement([(one == "omitted", other == "omitted") for one, other in statuses]),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
