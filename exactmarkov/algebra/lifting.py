"""Numeric lifting for large integer systems (Wan, 2006).

The matrix is factored once in floating point. Each step solves for the next few dozen bits of the answer and
updates the residual in exact integers. Continued fractions then propose a common denominator. Floats only
propose: a solution is returned after it has been substituted into the equations exactly.
"""

from collections.abc import Iterator
from itertools import islice
from math import log2
from operator import mul

import numpy as np
from flint import fmpz, fmpz_mat

from exactmarkov import limits
from exactmarkov.algebra.blocks import Block, Solution
from exactmarkov.algebra.floated import DENSE_SHARE, Array, FloatedMatrix, Solver
from exactmarkov.algebra.reconstruction import ERROR_BITS, denominator_of, numerators_of
from exactmarkov.progress import tracked

_PROBES = 8
_SMALL_ANSWER_BITS = 250, 1000


def lift(block: Block) -> Solution | None:
    """The verified solution, or None if the system is too stiff for floating point."""
    matrix = FloatedMatrix(block)
    try:
        solve = matrix.solver(len(block.columns))
    except (np.linalg.LinAlgError, RuntimeError):
        return None
    with np.errstate(all="ignore"):
        width = _bits_per_step(matrix, solve)
        return _lifted(block, matrix, solve, width) if width else None


def _bits_per_step(matrix: FloatedMatrix, solve: Solver) -> int:
    """A whole number of bytes, below the accuracy that the factorisation shows on a known answer."""
    known = np.random.default_rng(0).uniform(-0.5, 1, (matrix.size, 3))
    error = float(np.abs(solve(matrix.floats @ known) - known).max())
    return min(int(-log2(error + 2.0**-60) - 2) // 8 * 8, 48) if error < 2.0**-10 else 0


def _lifted(block: Block, matrix: FloatedMatrix, solve: Solver, width: int) -> Solution | None:
    before, after = ([0] * block.size, matrix.shifts) if block.transposed else (matrix.shifts, [0] * block.size)
    right = np.array(
        [[int(value) << shift for value, shift in zip(column, before)] for column in block.columns], object
    )
    whole_steps = int(np.abs(right).max()).bit_length() // width + 1
    stream, digits = _digits(matrix, solve, right.T, width, whole_steps), list[Array]()
    # The determinant of an M-matrix is at most the product of its diagonal.
    bound = 2 * (sum(log2(abs(int(row[i]))) for i, row in enumerate(block.rows)) + max(after)) + 3 * ERROR_BITS
    shares = [bound * share for share in (1 / 64, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 3 / 4, 1)]
    for wanted in [*(bits for bits in _SMALL_ANSWER_BITS if bits < shares[0]), *shares]:
        if wanted > _SMALL_ANSWER_BITS[-1]:
            # An answer that is not small has, as a rule, over a quarter of the bits that the bound allows.
            what, remedy = "The exact answer would have too many digits", "Lump the chain, or round its entries."
            limits.check_answer("answer_digits", right.size * bound / 4 / log2(10), what, remedy)
        steps = whole_steps + int(wanted) // width + 1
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


def _digits(matrix: FloatedMatrix, solve: Solver, right: Array, width: int, whole_steps: int) -> Iterator[Array]:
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
    if len(columns) > 4 and block.entry_count > DENSE_SHARE * block.size**2:
        matrix, right = block.dense()
        return bool(matrix * fmpz_mat(columns).transpose() == right * denominator)
    rows = Block(block.rows, [], transposed=True).augmented_rows() if block.transposed else block.rows
    return all(
        sum(map(mul, row.values(), map(column.__getitem__, row))) == denominator * value
        for column, right in zip(columns, block.columns)
        for row, value in zip(rows, right)
    )
