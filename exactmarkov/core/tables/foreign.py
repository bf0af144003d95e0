"""The tables of NetworkX graphs and of ``sympy.stats`` chains. Neither package is imported here."""

from typing import Any

import sympy as sp

from exactmarkov.core.states import State, StateIndex, listed, named
from exactmarkov.core.tables.edges import edge_rows, role_of
from exactmarkov.core.tables.table import Reading, Table, check_square, in_order
from exactmarkov.errors import InputError


def graph_table(graph: Any, reading: Reading, weight: str | None = None) -> Table:
    """Nodes are states. An undirected edge leads both ways, parallel edges add up, and a sink is absorbing."""
    index, edges = StateIndex(graph.nodes), list(graph.edges(data=True))
    check_square(len(index), len(index))
    weight = _weight_name(edges) if weight is None else weight
    if lacking := next((edge for edge in edges if weight is not None and weight not in edge[2]), None):
        raise InputError(f"The edge from {named(lacking[0])} to {named(lacking[1])} has no {named(weight)}. Add it.")
    position = index.positions
    arcs = [(position[u], position[v], 1 if weight is None else data[weight]) for u, v, data in edges]
    if not graph.is_directed():
        arcs += [(j, i, cell) for i, j, cell in arcs if i != j]
    rows = edge_rows(len(index), arcs, None)
    if reading.continuous is False:
        rows = [row or {i: 1} for i, row in enumerate(rows)]
    return in_order(Table(index, rows), reading.states)


def _weight_name(edges: list[tuple[State, State, dict[str, Any]]]) -> str | None:
    names = {name for *_, data in edges for name in data}
    usual = ["weight"] if "weight" in names else [name for name in names if role_of(name) == "entry"]
    if names and len(usual) != 1:
        raise InputError(
            f"The edges have the attributes {listed(sorted(names, key=str))}. "
            "Name the one that holds the entries: from_networkx(graph, weight=...)."
        )
    return usual[0] if usual else None


def process_table(process: Any, reading: Reading) -> Table:
    """The matrix of a ``DiscreteMarkovChain`` or a ``ContinuousMarkovChain``, with the states as SymPy orders them."""
    continuous = hasattr(process, "generator_matrix")
    if reading.continuous not in (None, continuous):
        raise InputError(f"A {type(process).__name__} has the other kind of time. Use from_sympy(process).")
    matrix = getattr(process, "generator_matrix" if continuous else "transition_probabilities", None)
    if not isinstance(matrix, sp.MatrixBase):
        raise InputError("The process has no explicit matrix. Give it one, such as Matrix([[0, 1], [1, 0]]).")
    rows = [{j: cell for j, cell in enumerate(row) if cell != 0} for row in matrix.tolist()]
    return in_order(Table(StateIndex(map(_label, process.state_space)), rows), reading.states)


def _label(state: Any) -> State:
    if isinstance(state, sp.Tuple):
        return tuple(map(_label, state))
    return int(state) if state.is_Integer else getattr(state, "name", state)
