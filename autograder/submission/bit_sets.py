"""Sets of small integers, stored as the bits of an `int`, and their closure over a graph."""

from collections.abc import Collection, Iterator, Mapping

type BitSet = int
type Graph = Mapping[str, Collection[str]]


def select_bits_below(bits: BitSet, limit: int) -> BitSet:
    """Return the members of `bits` that are less than `limit`."""
    return bits & ((1 << limit) - 1)


def iterate_set_bits_descending(bits: BitSet) -> Iterator[int]:
    while bits:
        highest = bits.bit_length() - 1
        yield highest
        bits ^= 1 << highest


def propagate_bit_sets(initial_sets: Mapping[str, BitSet], graph: Graph) -> dict[str, BitSet]:
    """Return, for each node, the union of the initial sets of all nodes that reach it."""
    bit_sets = dict(initial_sets)
    # In this order, an acyclic graph is complete after one pass.
    nodes = _list_reverse_postorder(initial_sets, graph)
    has_changed = True
    while has_changed:
        has_changed = False
        for node in nodes:
            for successor in graph.get(node, ()):
                previous = bit_sets.get(successor, 0)
                bit_sets[successor] = previous | bit_sets[node]
                has_changed |= bit_sets[successor] != previous
    return bit_sets


def _list_reverse_postorder(roots: Collection[str], graph: Graph) -> list[str]:
    postorder = []
    visited = set()
    stack = [(root, False) for root in roots]
    while stack:
        node, is_finished = stack.pop()
        if is_finished:
            postorder.append(node)
        elif node not in visited:
            visited.add(node)
            stack.append((node, True))
            for successor in graph.get(node, ()):
                stack.append((successor, False))
    return postorder[::-1]
