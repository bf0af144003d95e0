"""Systems in one parameter: exact solves at integer points, then interpolation of Cramer's numerators."""

from itertools import count

from flint import fmpq_mat, fmpz_mat, fmpz_mpoly

from exactmarkov.algebra.blocks import Block, Solution
from exactmarkov.progress import tracked


def degree_bound(block: Block) -> int:
    """A bound on the degree of the determinant and of every numerator."""
    rows = [max(int(value.total_degree()) for value in row.values()) for row in block.rows]
    right = max((int(value.total_degree()) for column in block.columns for value in column), default=0)
    return sum(rows) + max(0, right - min(rows))


def interpolate(block: Block) -> Solution:
    """Solve a system of polynomials in one variable. The denominator is the determinant."""
    size, ring = block.size, block.rows[0][0].context()
    sides = _coefficient_matrices(block)
    points, samples, needed = [], [], degree_bound(block) + 1
    for point in tracked((sign * k for k in count() for sign in ((1, -1) if k else (1,))), "Sampling", needed):
        matrix, right = (_at(side, point) for side in sides)
        if determinant := matrix.det():
            numerators = (matrix.solve(right) * determinant).numer_denom()[0]
            samples.append([determinant, *numerators.transpose().entries()])
            points.append(point)
        if len(points) == needed:
            break
    vandermonde = fmpq_mat([[point**k for k in range(needed)] for point in points])
    inverse, scale = vandermonde.inv().numer_denom()
    determinant, *numerators = (
        ring.from_dict({(k,): value // scale for k, value in enumerate(coefficients) if value})
        for coefficients in (inverse * fmpz_mat(samples)).transpose().tolist()
    )
    return Solution([numerators[start : start + size] for start in range(0, len(numerators), size)], determinant)


def _coefficient_matrices(block: Block) -> tuple[dict[int, fmpz_mat], dict[int, fmpz_mat]]:
    size = block.size
    matrix, right = {0: fmpz_mat(size, size)}, {0: fmpz_mat(size, len(block.columns))}
    for i, row in enumerate(block.augmented_rows()):
        for j, value in row.items():
            _scatter(value, matrix if j < size else right, (i, j if j < size else j - size))
    return matrix, right


def _scatter(polynomial: fmpz_mpoly, side: dict[int, fmpz_mat], place: tuple[int, int]) -> None:
    for (power,), weight in polynomial.terms():
        if int(power) not in side:
            side[int(power)] = fmpz_mat(side[0].nrows(), side[0].ncols())
        side[int(power)][place] = weight


def _at(side: dict[int, fmpz_mat], point: int) -> fmpz_mat:
    return sum((matrix * point**power for power, matrix in side.items() if power), side[0])
