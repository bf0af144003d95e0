"""Numeric lifting for large integer systems (Wan, 2006).

The matrix is factored once in floating point. Each step solves for the next few dozen bits of the answer and
updates the residual in exact integers. Continued fractions then propose a common denominator. Floats only
propose: a solution is returned after it has been substituted into the equations exactly.
"""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from math import log2
from operator import mul
from typing import Any, TypeAlias

import numpy as np
from flint import fmpz, fmpz_mat
from numpy.typing import NDArray

from exactmarkov.algebra.blocks import Block, Solution
from exactmarkov.algebra.reconstruction import ERROR_BITS, denominator_of, numerators_of
from exactmarkov.progress import tracked

Array: TypeAlias = NDArray[Any]

_DENSE_SHARE = 0.05
_LEAST_SPARSE_SIZE = 200
_PROBES = 8


class _Matrix:
    """An integer matrix whose rows were shifted to one magnitude, with its floating-point factorisation."""

    def __init__(self, block: Block) -> None:
        size, lengths = block.size, [len(row) for row in block.rows]
        diagonal_bits = [row[i].bit_length() for i, row in enumerate(block.rows)]
        self.bits = max(diagonal_bits)
        self.shifts = [self.bits - bits for bits in diagonal_bits]
        self.is_dense = size < _LEAST_SPARSE_SIZE or sum(lengths) > _DENSE_SHARE * size**2
        rows = np.repeat(np.arange(size), lengths)
        columns = np.fromiter(chain.from_iterable(block.rows), np.intp, len(rows))
        values = list(map(int, chain.from_iterable(row.values() for row in block.rows)))
        widest = int(np.bincount(columns).max()) if block.transposed else 2
        # Products may wrap around in 64 bits: only the residual itself has to fit.
        self.kind = np.int64 if self.bits + widest.bit_length() < 61 else object
        self._is_small = self.bits + widest.bit_length() <= 22
        exact = np.array(values, self.kind) << np.array(self.shifts, self.kind)[rows]
        if block.transposed:
            order = np.argsort(columns, kind="stable")
            rows, columns, exact = columns[order], rows[order], exact[order]
        self._rows, self._columns, self._exact = rows, columns, exact
        self._starts = np.searchsorted(rows, np.arange(size))
        self.size = size
        self.floats = self._assembled(self.to_float(exact))
        self._integers = self._assembled(exact) if self.kind is np.int64 else None

    def _assembled(self, values: Array) -> Any:
        if self.is_dense:
            matrix = np.zeros((self.size, self.size), values.dtype)
            matrix[self._rows, self._columns] = values
            return matrix
        from scipy.sparse import csr_array

        return csr_array((values, (self._rows, self._columns)), shape=(self.size, self.size))

    def to_float(self, values: Array) -> Array:
        """Values in units of the diagonal, which keeps them inside the range of floats."""
        drop = max(self.bits - 200, 0)
        floats: Array = np.ldexp(np.asarray(values >> drop if drop else values, float), drop - self.bits)
        return floats

    def solver(self) -> Callable[[Array], Array]:
        """A floating-point solver. Raises ``LinAlgError`` or ``RuntimeError`` if rounding made it singular."""
        if self.is_dense:
            return np.linalg.inv(self.floats).__matmul__
        from scipy.sparse.linalg import splu

        options = {"SymmetricMode": True}
        factors = splu(self.floats.tocsc(), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)
        return factors.solve  # type: ignore[no-any-return]

    def times(self, digits: Array) -> Array:
        """The exact product."""
        if self._is_small and self.is_dense:
            # Halves of digits times small entries are exact in floats, which multiply far faster than integers.
            high, low = (np.ldexp(self.floats @ half.astype(float), self.bits) for half in divmod(digits, 1 << 31))
            return (high.astype(np.int64) << 31) + low.astype(np.int64)  # type: ignore[no-any-return]
        if self._integers is not None:
            return self._integers @ digits  # type: ignore[no-any-return]
        return np.add.reduceat(self._exact[:, None] * digits.astype(object)[self._columns], self._starts)


def lift(block: Block) -> Solution | None:
    """The verified solution, or None if the system is too stiff for floating point."""
    matrix = _Matrix(block)
    try:
        solve = matrix.solver()
    except (np.linalg.LinAlgError, RuntimeError):
        return None
    with np.errstate(all="ignore"):
        width = _bits_per_step(matrix, solve)
        return _lifted(block, matrix, solve, width) if width else None


def _bits_per_step(matrix: _Matrix, solve: Callable[[Array], Array]) -> int:
    """A whole number of bytes, below the accuracy that the factorisation shows on a known answer."""
    known = np.random.default_rng(0).uniform(-0.5, 1, (matrix.size, 3))
    error = float(np.abs(solve(matrix.floats @ known) - known).max())
    return min(int(-log2(error + 2.0**-60) - 2) // 8 * 8, 48) if error < 2.0**-10 else 0


def _lifted(block: Block, matrix: _Matrix, solve: Callable[[Array], Array], width: int) -> Solution | None:
    before, after = ([0] * block.size, matrix.shifts) if block.transposed else (matrix.shifts, [0] * block.size)
    right = np.array(
        [[int(value) << shift for value, shift in zip(column, before)] for column in block.columns], object
    )
    whole_steps = int(np.abs(right).max()).bit_length() // width + 1
    stream, digits = _digits(matrix, solve, right.T, width, whole_steps), list[Array]()
    # The determinant of an M-matrix is at most the product of its diagonal.
    bound = 2 * (sum(log2(abs(int(row[i]))) for i, row in enumerate(block.rows)) + max(after)) + 3 * ERROR_BITS
    for share in 1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1:
        steps = whole_steps + int(bound * share) // width + 1
        digits.extend(tracked(islice(stream, steps - len(digits)), "Lifting digits", steps - len(digits)))
        if len(digits) < steps:
            return None
        bits = (steps - whole_steps) * width
        places = np.linspace(0, len(digits[0]) - 1, _PROBES, dtype=int)
        probes = _joined([step[places] for step in digits], width)
        denominator = denominator_of(sum(map(mul, probes, range(101, 200, 2))), bits)
        if denominator and (found := numerators_of(_joined(digits, width), bits, denominator)):
            count = len(block.columns)
            columns = [[value << shift for value, shift in zip(found[0][k::count], after)] for k in range(count)]
            if _satisfies(block, columns, found[1]):
                return Solution(columns, found[1])
    return None


def _digits(
    matrix: _Matrix, solve: Callable[[Array], Array], right: Array, width: int, whole_steps: int
) -> Iterator[Array]:
    """Signed digits of the solution in base 2**width, the leading one first. They end if the iteration diverges."""
    residual = np.zeros(right.shape, matrix.kind)
    remaining = whole_steps
    while True:
        estimate = matrix.to_float(residual) * 2.0**width
        residual = residual << width
        if remaining:
            remaining -= 1
            fed = right >> (remaining * width)
            right = right - (fed << (remaining * width))
            estimate, residual = estimate + matrix.to_float(fed), residual + fed.astype(matrix.kind)
        step = np.rint(solve(estimate))
        if not np.abs(step).max() < 2.0**61:
            return
        digits = step.astype(np.int64)
        residual -= matrix.times(digits)
        yield digits.ravel()


def _joined(digits: list[Array], width: int) -> list[fmpz]:
    """The long integers that have these signed digits."""
    length = width // 8
    packed = np.empty((len(digits[0]), len(digits) * length + 8), np.uint8)
    carry = np.zeros_like(digits[0])
    for place, step in enumerate(reversed(digits)):
        carry = carry + step
        packed[:, place * length : (place + 1) * length] = _bytes(carry)[:, :length]
        carry >>= width
    packed[:, -8:] = _bytes(carry)
    return [fmpz(int.from_bytes(row.tobytes(), "little", signed=True)) for row in packed]


def _bytes(values: Array) -> Array:
    return values.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)


def _satisfies(block: Block, columns: list[list[fmpz]], denominator: fmpz) -> bool:
    if len(columns) > 4 and block.entry_count > _DENSE_SHARE * block.size**2:
        matrix, right = block.dense()
        return bool(matrix * fmpz_mat(columns).transpose() == right * denominator)
    rows = Block(block.rows, [], transposed=True).augmented_rows() if block.transposed else block.rows
    return all(
        sum(map(mul, row.values(), map(column.__getitem__, row))) == denominator * value
        for column, right in zip(columns, block.columns)
        for row, value in zip(rows, right)
    )
