"""The graph algorithms that sparse matrices need. Row ``i`` holds the successors of vertex ``i``."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

import rustworkx

from exactmarkov.algebra.bulk import collector_paused

Graph: TypeAlias = Sequence[Collection[int]]


def _digraph(graph: Graph) -> "rustworkx.PyDiGraph[None, None]":
    digraph: rustworkx.PyDiGraph[None, None] = rustworkx.PyDiGraph()
    digraph.add_nodes_from([None] * len(graph))
    digraph.extend_from_edge_list([(i, j) for i, row in enumerate(graph) for j in row])
    return digraph


@collector_paused()
def components(graph: Graph) -> list[list[int]]:
    """The strongly connected components, each sorted, and each after all those that it reaches."""
    if len(graph) > 1 and all(len(row) - (i in row) == len(graph) - 1 for i, row in enumerate(graph)):
        return [list(range(len(graph)))]
    return [sorted(component) for component in rustworkx.strongly_connected_components(_digraph(graph))]


def simple_cycles(graph: Graph) -> Iterable[list[int]]:
    """Every cycle that repeats no vertex."""
    return map(list, rustworkx.simple_cycles(_digraph(graph)))


def reversed_graph(graph: Graph) -> list[list[int]]:
    """The predecessors of each vertex."""
    predecessors: list[list[int]] = [[] for _ in graph]
    for i, row in enumerate(graph):
        for j in row:
            predecessors[j].append(i)
    return predecessors


def search_tree(graph: Graph, roots: Iterable[int], stop: Collection[int] = ()) -> dict[int, int | None]:
    """The parent of each vertex that the roots reach, in breadth-first order. Paths end at ``stop``."""
    parents: dict[int, int | None] = dict.fromkeys(roots)
    queue = list(parents)
    for i in queue:
        if len(parents) == len(graph):
            break
        if i not in stop:
            for j in graph[i]:
                if j not in parents:
                    parents[j] = i
                    queue.append(j)
    return parents


def path_to(tree: dict[int, int | None], vertex: int) -> list[int]:
    """The path from a root of a search tree to a vertex."""
    path = [vertex]
    while (parent := tree[path[-1]]) is not None:
        path.append(parent)
    return path[::-1]
