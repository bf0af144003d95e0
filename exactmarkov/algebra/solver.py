"""The one entry point for linear systems in an M-matrix A = D - R, with D diagonal and R the rates between unknowns.

Every principal minor of such a matrix is positive, so any diagonal pivot will do. A system is split into strongly
connected blocks, which are solved in turn.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from exactmarkov.algebra.blocks import Block, Solution
from exactmarkov.algebra.bulk import collector_paused
from exactmarkov.algebra.fields import Element, Field, Whole
from exactmarkov.algebra.graphs import components, search_tree
from exactmarkov.algebra.methods import solve_block

Sparse: TypeAlias = dict[int, Element]
"""A vector. Entries that are left out are zero."""


@dataclass(frozen=True)
class MMatrix:
    """A = diag(diagonal) - rates, where ``rates`` holds no diagonal entry."""

    field: Field
    diagonal: Sequence[Element]
    rates: Sequence[Mapping[int, Element]]

    @collector_paused()
    def solve(self, unknowns: Collection[int], sides: Sequence[Sparse], *, left: bool = False) -> list[Sparse]:
        """For each side b, the x with A x = b (or x A = b) on the unknowns. Their submatrix must be nonsingular."""
        members = list(unknowns)
        place = {i: k for k, i in enumerate(members)}
        parts = components([[place[j] for j in self.rates[i] if j in place] for i in members])
        sides = [dict(side) for side in sides]
        solutions: list[Sparse] = [{} for _ in sides]
        for part in reversed(parts) if left else parts:
            block = [members[k] for k in part]
            for side, solution in zip(sides, solutions) if not left else ():
                self._pull(block, solution, side)
            active = [k for k, side in enumerate(sides) if not side.keys().isdisjoint(block)]
            for k, values in zip(active, self._solve_part(block, [sides[k] for k in active], left)):
                solutions[k].update(values)
                if left:
                    self._push(values, sides[k])
        return solutions

    def _pull(self, block: list[int], solution: Sparse, side: Sparse) -> None:
        for i in block if solution else ():
            if terms := [rate * solution[j] for j, rate in self.rates[i].items() if j in solution]:
                side[i] = self.field.total([side[i], *terms] if i in side else terms)

    def _push(self, values: Sparse, side: Sparse) -> None:
        for i, value in values.items():
            for j, rate in self.rates[i].items():
                if j not in values:
                    side[j] = side[j] + value * rate if j in side else value * rate

    def _solve_part(self, members: list[int], sides: list[Sparse], left: bool) -> list[Sparse]:
        if len(members) == 1 or not sides:
            return [{i: side[i] / self.diagonal[i] for i in members} for side in sides]
        columns, denominator = self._solve_whole(members, sides, left)
        if denominator is not None:
            columns = [[self.field.ratio(value, denominator) for value in column] for column in columns]
        return [dict(zip(members, column)) for column in columns]

    def _solve_whole(self, members: list[int], sides: list[Sparse], left: bool) -> Solution:
        field, size = self.field, len(members)
        rows, scales = self.whole_rows(members)
        # Scaling a row scales an equation of A x = b, but an unknown of x A = b.
        values = [side.get(i, field.zero) for side in sides for i in members]
        wholes, common = field.cleared(values)
        columns = [wholes[start : start + size] for start in range(0, len(wholes), size)]
        if not left:
            columns = [[value * scale for value, scale in zip(column, scales)] for column in columns]
        columns, denominator = solve_block(field, Block(rows, columns, transposed=left))
        if left:
            columns = [[value * scale for value, scale in zip(column, scales)] for column in columns]
        # The rows hold -A, which spares negating every rate.
        if denominator is None:
            return Solution([[value / -common for value in column] for column in columns], None)
        return Solution(columns, denominator * -common)

    def whole_rows(self, members: Sequence[int]) -> tuple[list[dict[int, Whole]], list[Whole]]:
        """The rows of -A on the members, each times the scale that makes it whole, and those scales."""
        place = {i: k for k, i in enumerate(members)}
        rows, scales = [], []
        for k, i in enumerate(members):
            row = {place[j]: rate for j, rate in self.rates[i].items() if j in place}
            row[k] = -self.diagonal[i]
            values, scale = self.field.cleared(row.values())
            rows.append(dict(zip(row, values)))
            scales.append(scale)
        return rows, scales

    @collector_paused()
    def null_vector(self, members: Sequence[int], counted: Sequence[int] | None = None) -> Sparse:
        """The x with x A = 0 on an irreducible block whose rows sum to zero. Its ``counted`` entries sum to 1."""
        field, counted = self.field, counted or members
        weights: Sparse = {}
        if not any(self.unbalanced_moves(members[0], weights)):
            total = field.total([weights[i] for i in counted])
            return {i: weights[i] / total for i in counted}
        # Without an uncounted hub, the rest is sparse.
        pinned = self._likely_heaviest(members) if counted is members else members[-1]
        others = [i for i in members if i != pinned]
        (column,), denominator = self._solve_whole(others, [dict(self.rates[pinned])], left=True)
        if denominator is None:
            column, denominator = field.cleared(column)
        weights = {pinned: denominator, **dict(zip(others, column))}
        total = sum(weights[i] for i in counted)
        return {i: field.ratio(weights[i], total) for i in counted}

    def _likely_heaviest(self, members: Sequence[int]) -> int:
        """The unknown to fix at 1. A heavy one keeps the rest well conditioned; a wrong guess only costs time."""
        if self.field.variables or len(members) < 70:
            return members[-1]
        # The end of the path of likeliest moves lies in a well; take its slowest state.
        path: dict[int, int] = {}
        i = members[0]
        while i not in path:
            path[i] = len(path)
            i = max(self.rates[i], key=self.rates[i].__getitem__)
        return min(list(path)[path[i] :], key=self.diagonal.__getitem__)

    def unbalanced_moves(self, root: int, weights: Sparse) -> Iterator[tuple[int, int]]:
        """The pairs (i, j) of a closed irreducible block at which xᵢ Rᵢⱼ = xⱼ Rⱼᵢ fails.

        The x is fixed along the tree of :func:`search_tree` from the root, and is put into ``weights``. A move with no
        reverse ends the search.
        """
        rates, finished = self.rates, set()
        weights[root] = self.field.one
        for i in search_tree(rates, [root]):
            finished.add(i)
            for j, rate in rates[i].items():
                if i not in rates[j]:
                    yield i, j
                    return
                if j not in weights:
                    weights[j] = weights[i] * (rate / rates[j][i])
                elif j not in finished and weights[j] * rates[j][i] != weights[i] * rate:
                    yield i, j
