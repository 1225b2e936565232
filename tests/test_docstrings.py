"""Every public class of the package says what it is, and its name means nothing else."""

import ast
from collections import defaultdict
from pathlib import Path

import pytest

import biomtdnn


@pytest.fixture(scope="module")
def classes():
    """The docstring of each public class, by its name and then by its place."""
    package, found = Path(biomtdnn.__file__).parent, defaultdict(dict)
    for path in package.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                found[node.name][f"{path.relative_to(package)}:{node.lineno}"] = ast.get_docstring(node)
    assert "Predictor" in found
    return found


def test_every_public_class_has_a_docstring(classes):
    assert not [(name, place) for name, own in classes.items() for place in own if not own[place]]


def test_no_public_class_name_is_used_twice(classes):
    assert not {name: list(own) for name, own in classes.items() if len(own) > 1}
