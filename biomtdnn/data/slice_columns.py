"""Sorts a split's examples by the values of the columns that a user slices by."""

from collections.abc import Iterable

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.errors import BiomtdnnError

# The values are printed and stored with results, so a column of notes must never be taken for them.
MAX_VALUES = 50
MAX_VALUE_CHARACTERS = 40

Slices = dict[str, np.ndarray]  # by the slice's name, whether each example is in it


def column_slices(examples: Examples) -> Slices:
    """Make a slice, named as in "site=north", for each value of each column that the examples carry."""
    rows, slices = [dict(example.carried) for example in examples], Slices()
    for column in dict.fromkeys(name for row in rows for name in row):
        cells = [str(row.get(column, "")) or "(empty)" for row in rows]
        values = sorted(set(cells))
        if len(values) > MAX_VALUES or max(map(len, values)) > MAX_VALUE_CHARACTERS:
            raise BiomtdnnError(
                f"Cannot slice by '{column}': it may have {MAX_VALUES} values of up to "
                f"{MAX_VALUE_CHARACTERS} characters, and has {len(values)} of up to {max(map(len, values))}.",
                "Slice by a column of categories.",
            )
        array = np.array(cells)
        slices |= {f"{column}={value}": array == value for value in values}
    return slices


def require_columns(columns: Iterable[str], splits: Iterable[Examples], place: str) -> None:
    """Refuse a column that none of the splits has, or one whose values cannot name slices."""
    found = {name for examples in splits for name in column_slices(examples)}
    for column in columns:
        if not any(name.startswith(f"{column}=") for name in found):
            raise BiomtdnnError(f"Cannot slice by '{column}': {place} has no column of that name.")
