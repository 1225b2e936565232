"""Questions about the package's own source code."""

import ast
from pathlib import Path

import biomtdnn


def comparisons_with(names, allowed=()):
    """List the places, outside the `allowed` files, that compare something with one of the names."""
    package, found = Path(biomtdnn.__file__).parent, []
    for path in package.rglob("*.py"):
        place = path.relative_to(package).as_posix()
        for node in () if place in allowed else ast.walk(ast.parse(path.read_bytes())):
            parts = ast.walk(node) if isinstance(node, ast.Compare | ast.MatchValue) else ()
            if any(isinstance(part, ast.Constant) and part.value in names for part in parts):
                found.append(f"{place}:{node.lineno}")
    return found
