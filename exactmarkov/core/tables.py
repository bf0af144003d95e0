"""Every in-memory form of a matrix, as one sparse table of unread cells."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from exactmarkov.core.states import State, StateIndex, listed, named
from exactmarkov.errors import InputError
from exactmarkov.notation.grammar import quoted
from exactmarkov.notation.matrix_text import split_matrix


@dataclass(frozen=True)
class RankOne:
    """The term u vᵀ beside a chain's sparse rows: state i has the weight uᵢ to share out by the distribution v."""

    weights: Mapping[Any, Any]
    shares: Mapping[Any, Any]


@dataclass(frozen=True)
class Table:
    """Cells by position: ``rows[i][j]``. A rank-one term is held by position too."""

    states: StateIndex
    rows: list[dict[int, Any]]
    rank_one: RankOne | None = None

    def transposed(self) -> "Table":
        """The table with rows and columns exchanged."""
        rows: list[dict[int, Any]] = [{} for _ in self.rows]
        for i, row in enumerate(self.rows):
            for j, cell in row.items():
                rows[j][i] = cell
        return Table(self.states, rows, self.rank_one)


def table_of(matrix: Any, states: Iterable[State] | None = None) -> Table:
    """The table of nested sequences, text, a mapping, a DataFrame, or a SymPy, NumPy or SciPy matrix."""
    if isinstance(states, str | set | frozenset) or not isinstance(states, Iterable | None):
        raise InputError(f'states must be a list of labels in order, such as ["V", "C"], not {named(states)}.')
    index = None if states is None else StateIndex(_plain(states))
    if isinstance(matrix, Table):
        return matrix
    if hasattr(matrix, "columns") and hasattr(matrix, "to_numpy"):
        return _from_frame(matrix, index)
    if hasattr(matrix, "tocsr"):
        return _positional(_sparse_rows(matrix), index)
    if isinstance(matrix, Mapping):
        return _from_mapping(matrix, index)
    return _positional(_dense_rows(split_matrix(matrix) if isinstance(matrix, str) else matrix), index)


def _plain(values: Any) -> Any:
    """Python's own numbers in place of NumPy's, except for narrow floats, whose type says how they were rounded."""
    kind = getattr(values, "dtype", None)
    if getattr(kind, "kind", "") == "f" and getattr(kind, "itemsize", 8) < 8:
        return list(values.__array__())
    return values.tolist() if hasattr(values, "tolist") else values


def _is_row(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping | set | frozenset)


def _dense_rows(matrix: Any) -> list[dict[int, Any]]:
    matrix = _plain(matrix)
    if not _is_row(matrix):
        raise InputError(
            f"{quoted(repr(matrix))} is not a matrix. Give a list of rows, a mapping, or text such as "
            '"1/2, 1/2; 1, 0". To load a file, use read(path).'
        )
    rows = [_plain(row) for row in matrix]
    for i, row in enumerate(rows):
        if not _is_row(row):
            raise InputError(f"Row {i} is {quoted(repr(row))}, not a list of entries. Give a list of rows.")
        rows[i] = list(row)
        if len(rows[i]) != len(rows[0]):
            raise InputError(
                f"Row {i} has {len(rows[i])} entries, but row 0 has {len(rows[0])} (rows count from 0). "
                "Give every row one entry for each state, with 0 for no transition."
            )
    _check_square(len(rows), len(rows[0]) if rows else 0)
    return [{j: cell for j, cell in enumerate(row) if type(cell) not in (int, float) or cell} for row in rows]


def _sparse_rows(matrix: Any) -> list[dict[int, Any]]:
    _check_square(matrix.shape[0], matrix.shape[-1] if matrix.ndim == 2 else 1)
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    starts, columns, cells = matrix.indptr.tolist(), matrix.indices.tolist(), _plain(matrix.data)
    return [dict(zip(columns[start:end], cells[start:end])) for start, end in itertools.pairwise(starts)]


def _check_square(height: int, width: int) -> None:
    if not height or not width:
        raise InputError('The matrix is empty. Give one row for each state, such as "1/2, 1/2; 1, 0".')
    if height != width:
        raise InputError(
            f"The matrix has {height} row(s) and {width} column(s). It must be square: give one row and one "
            'column for each state. In text, rows end at ";" or a line end.'
        )


def _positional(rows: list[dict[int, Any]], index: StateIndex | None) -> Table:
    if index is not None and len(index) != len(rows):
        raise InputError(f"There are {len(index)} states for {len(rows)} rows. Give one label for each row.")
    return Table(index or StateIndex(range(len(rows))), rows)


def _from_mapping(matrix: Mapping[State, Any], index: StateIndex | None) -> Table:
    _check_square(len(matrix), len(matrix))
    for state, row in matrix.items():
        if not isinstance(row, Mapping):
            raise InputError(f"Row {named(state)} must be a mapping from each next state to its entry.")
    if index is None:
        index = StateIndex({**matrix, **{target: None for row in matrix.values() for target in row}})
    rows: list[dict[int, Any]] = [{} for _ in index.labels]
    position = index.positions.__getitem__
    try:
        for state, row in matrix.items():
            rows[position(state)] = dict(zip(map(position, row), row.values()))
    except KeyError as error:
        raise InputError(
            f"The matrix has the state {named(error.args[0])}, but states={listed(index.labels)} does not. "
            "Labelled input is matched by label: list the same labels, or leave states out."
        ) from None
    return Table(index, rows)


def _from_frame(frame: Any, index: StateIndex | None) -> Table:
    sources, targets = (StateIndex(labels.tolist()).labels for labels in (frame.index, frame.columns))
    cells = [_plain(frame.iloc[:, j].to_numpy()) for j in range(len(targets))]
    unlabelled: Sequence[State] = tuple(range(len(sources)))
    if sources == targets == unlabelled and index is not None and set(index.labels) != set(sources):
        return _positional(_dense_rows(zip(*cells)), index)
    if sources == unlabelled and len(sources) == len(targets) and set(sources).isdisjoint(targets):
        sources = targets
    if lone := set(sources) ^ set(targets):
        raise InputError(
            f"The labels {listed(sorted(lone, key=str))} are in the DataFrame's index or in its columns, but not "
            "in both. Give both the same labels."
        )
    return _from_mapping({source: dict(zip(targets, row)) for source, row in zip(sources, zip(*cells))}, index)
