"""Print how far two independent labellings of the same sentences agree.

python -m benchmarks.accuracy.real_errors.agreement > results/real-errors/agreement.json
"""

import json
from typing import Any

from sklearn.metrics import cohen_kappa_score

from biomtdnn.checking.findings import SUPPORTED
from biomtdnn.data.real_errors import read_records


def overlap(first: list[tuple[int, int]], second: list[tuple[int, int]]) -> bool:
    return any(
        start < other_end and other_start < end for start, end in first for other_start, other_end in second
    )


def _agreement(pairs: list[tuple[Any, Any]]) -> dict[str, float]:
    same = sum(first == second for first, second in pairs)
    kappa = cohen_kappa_score(*zip(*((str(first), str(second)) for first, second in pairs), strict=True))
    return {"sentences": len(pairs), "same": same, "kappa": round(float(kappa), 3)}


def measure() -> dict[str, Any]:
    first = {(note["visit"], note["system"]): note["sentences"] for note in read_records("test")}
    pairs = [
        pair
        for note in read_records("second")
        for pair in zip(first[note["visit"], note["system"]], note["sentences"], strict=True)
    ]
    claims = [(one, other) for one, other in pairs if one["label"] and other["label"]]
    errors = [(one, other) for one, other in claims if "wrong" in one and "wrong" in other]
    cited = [(one, other) for one, other in claims if one["evidence"] and other["evidence"]]
    return {
        "format": 1,
        "verdict": _agreement([(one["label"], other["label"]) for one, other in pairs]),
        "error": _agreement(
            [(one["label"] == SUPPORTED, other["label"] == SUPPORTED) for one, other in claims]
        ),
        **{
            key: _agreement([(one[key], other[key]) for one, other in errors]) for key in ("kind", "severity")
        },
        **{
            f"{key}_overlaps": {"sentences": len(rows), "same": sum(overlap(a[key], b[key]) for a, b in rows)}
            for key, rows in (("wrong", errors), ("evidence", cited))
        },
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=1))
