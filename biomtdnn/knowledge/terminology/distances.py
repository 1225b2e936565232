"""Finds exact shortest paths, by pruned landmark labels for the hubs and a short search between the rest.

Nodes are taken in order of degree. Each hub's distance is written into the label of every node for which
the earlier hubs do not already give it (Akiba, Iwata and Yoshida, 2013). Labelling every node that way can
take unbounded space, so it stops when one label is full. A shortest path then either touches a hub, and the
two labels give its length, or it does not, and a search from both ends finds it in the graph without hubs.
That search is cheap: the nodes of high degree are gone, and it ends at the length that the labels gave.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy import ndarray

LABEL_SIZE = 128  # entries, of four bytes each: a hub's rank in the high half, its distance in the low half
_MAX_ENTRY = 0xFFFF
_NO_PATH = 1 << 30
_MAX_INT16 = 0x7FFF


def _compiled(function: Callable[..., Any]) -> Any:
    """Compile `function` with numba, which keeps the result on disk if it finds a folder to write in."""
    try:
        return njit(function, cache=True)
    except RuntimeError:  # it found none, so each process compiles anew
        return njit(function)


def build_index(offsets: ndarray, neighbours: ndarray) -> dict[str, ndarray]:
    """Index an undirected graph in which node `i` has `neighbours[offsets[i]:offsets[i + 1]]`.

    The result holds each node's label, and the graph without its hubs ("rest"), both cut by offsets.
    """
    size = len(offsets) - 1
    degrees = np.diff(offsets)
    order = np.argsort(-degrees, kind="stable")[:_MAX_ENTRY]
    labels = np.zeros((size, LABEL_SIZE), np.uint32)
    counts = np.zeros(size, np.int32)
    hubs = _fill_labels(offsets, neighbours, order, labels, counts)

    is_hub = np.zeros(size, bool)
    is_hub[order[:hubs]] = True
    owners = np.repeat(np.arange(size), degrees)
    kept = ~is_hub[owners] & ~is_hub[neighbours]
    return {
        "label_offsets": np.concatenate([[0], np.cumsum(counts)]).astype(np.int64),
        "labels": labels[np.arange(LABEL_SIZE) < counts[:, None]],
        "rest_offsets": np.searchsorted(owners[kept], np.arange(size + 1)).astype(np.uint32),
        "rest_neighbours": neighbours[kept].astype(np.uint32),
    }


@_compiled
def _fill_labels(
    offsets: ndarray, neighbours: ndarray, order: ndarray, labels: ndarray, counts: ndarray
) -> int:
    """Fill `labels` [nodes, LABEL_SIZE] and `counts` [nodes]. Return how many of `order` became hubs."""
    depths = np.full(len(counts), -1, np.int32)
    queue = np.empty(len(counts), np.int32)
    from_hub = np.full(len(order), _NO_PATH, np.int32)
    for rank, hub in enumerate(order):
        for entry in labels[hub, : counts[hub]]:
            from_hub[entry >> 16] = entry & _MAX_ENTRY
        queue[0], depths[hub] = hub, 0
        head, tail = 0, 1
        while head < tail:
            node = queue[head]
            head += 1
            depth, count = depths[node], counts[node]
            covered = False
            for position in range(count):
                entry = labels[node, position]
                if from_hub[entry >> 16] + (entry & _MAX_ENTRY) <= depth:
                    covered = True
                    break
            if covered:
                continue
            if count == labels.shape[1] or depth > _MAX_ENTRY:
                return rank  # this node stays in the search; the entries written for it are true and harmless
            labels[node, count] = (rank << 16) | depth
            counts[node] += 1
            for position in range(offsets[node], offsets[node + 1]):
                other = neighbours[position]
                if depths[other] < 0:
                    depths[other] = depth + 1
                    queue[tail] = other
                    tail += 1
        for position in range(tail):
            depths[queue[position]] = -1
        for entry in labels[hub, : counts[hub]]:
            from_hub[entry >> 16] = _NO_PATH
    return len(order)


@_compiled
def _distance_through_hubs(a: int, b: int, offsets: ndarray, labels: ndarray) -> int:
    best = _NO_PATH
    i, i_end, j, j_end = offsets[a], offsets[a + 1], offsets[b], offsets[b + 1]
    while i < i_end and j < j_end:
        first, second = labels[i], labels[j]
        if first >> 16 == second >> 16:
            best = min(best, (first & _MAX_ENTRY) + (second & _MAX_ENTRY))
        i += first >> 16 <= second >> 16
        j += second >> 16 <= first >> 16
    return best


@_compiled
def _search_without_hubs(
    a: int, b: int, bound: int, offsets: ndarray, neighbours: ndarray, sides: ndarray, queues: ndarray
) -> int:
    """Search from both ends and return the distance, or `bound` if that is smaller.

    `sides` [nodes], all zero before and after, marks who reached a node. `queues` is [2, nodes].
    """
    queues[0, 0], queues[1, 0] = a, b
    sides[a], sides[b] = 1, 2
    # The two searches trade places so that the one with the smaller frontier always moves.
    side, head, tail, other_head, other_tail = 0, 0, 1, 0, 1
    length = 1  # of any path that the next step finds
    while length < bound and head < tail:
        level_end, theirs = tail, 2 - side
        is_last = length + 1 == bound
        while head < level_end and length < bound:
            node = queues[side, head]
            head += 1
            for position in range(offsets[node], offsets[node + 1]):
                other = neighbours[position]
                if sides[other] == theirs:
                    bound = length
                elif not is_last and sides[other] == 0:
                    sides[other] = side + 1
                    queues[side, tail] = other
                    tail += 1
        length += 1
        if other_tail - other_head < tail - head:
            side, head, tail, other_head, other_tail = 1 - side, other_head, other_tail, head, tail
    for position in range(tail):
        sides[queues[side, position]] = 0
    for position in range(other_tail):
        sides[queues[1 - side, position]] = 0
    return bound


@_compiled
def distance(
    a: int,
    b: int,
    label_offsets: ndarray,
    labels: ndarray,
    rest_offsets: ndarray,
    rest_neighbours: ndarray,
    sides: ndarray,
    queues: ndarray,
) -> int:
    """Return the distance in edges, or -1. It holds the GIL, so threads may share `sides` and `queues`."""
    if a == b:
        return 0
    bound = _distance_through_hubs(a, b, label_offsets, labels)
    found = _search_without_hubs(a, b, bound, rest_offsets, rest_neighbours, sides, queues)
    return -1 if found == _NO_PATH else found


@_compiled
def distance_matrix(first: ndarray, second: ndarray, *index: ndarray) -> ndarray:
    """Return the int16 distances [len(first), len(second)]. `index` is the other arguments of `distance`."""
    matrix = np.empty((len(first), len(second)), np.int16)
    for i, a in enumerate(first):
        for j, b in enumerate(second):
            if i and a == first[i - 1]:  # the words of one mention repeat its concept
                matrix[i, j] = matrix[i - 1, j]
            elif j and b == second[j - 1]:
                matrix[i, j] = matrix[i, j - 1]
            else:
                matrix[i, j] = min(distance(a, b, *index), _MAX_INT16)
    return matrix


@_compiled
def first_at_distance(nodes: ndarray, goal: int, wanted: int, *index: ndarray) -> int:
    """Return the first of `nodes` that is exactly `wanted` edges from `goal`, or -1."""
    for node in nodes:
        if distance(node, goal, *index) == wanted:
            return node
    return -1
