"""Finds what a concept is a kind of, without joining one MeSH tree to another.

MeSH files a descriptor in several trees, each for its own reason. Bacteremia is under the systemic
inflammatory response in one, and that is under shock in another, yet bacteremia is no kind of shock.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

from biomtdnn.knowledge.concepts import tree_numbers

_ANY_TREE, _NO_TREE = "any", "none"  # a path's place before it enters a tree, and after it has left it


def find_ancestors(
    id: str,
    parents: Callable[[str], Sequence[str]],
    categories: Callable[[str], Iterable[str]],
    follows: Callable[[str], bool] | None,
) -> dict[str, int]:
    """Return each ancestor with the fewest is-a edges that lead to it, nearest first.

    A path may use other sources' edges before and after its stretch in one MeSH tree. With `follows`, a
    path leaves a MeSH descriptor only by a tree number, and only by one for which `follows` is true.
    """

    def steps(child: str, place: str) -> Iterator[tuple[str, str]]:
        own = tree_numbers(categories(child))
        for parent in parents(child):
            above = tree_numbers(categories(parent)) if own else ()
            joining = [number for number in own if _step_up(number) in above]
            if not joining and not (own and follows):
                yield parent, place if place == _ANY_TREE else _NO_TREE
            for number in joining:
                if place in (_ANY_TREE, number) and (not follows or follows(number)):
                    yield parent, _step_up(number)

    heights: dict[str, int] = {}
    level, height = [(id, _ANY_TREE)], 0
    seen = set(level)
    while level:
        height += 1
        level = [step for step in dict.fromkeys(s for at in level for s in steps(*at)) if step not in seen]
        seen.update(level)
        for ancestor, _ in level:
            heights.setdefault(ancestor, height)
    return heights


def _step_up(number: str) -> str:
    return number.rpartition(".")[0]
