"""The characteristic polynomial of a sparse matrix, as coprime factors without repeated roots."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from math import prod
from typing import TypeAlias

from flint import fmpq_poly, fmpz, fmpz_mat, fmpz_mpoly, fmpz_poly, nmod, nmod_mat, nmod_poly

from exactmarkov.algebra.expressions import irreducible_factors
from exactmarkov.algebra.fields import Element, Field
from exactmarkov.algebra.fraction_free import triangularize
from exactmarkov.algebra.graphs import components
from exactmarkov.algebra.ordering import markowitz_order
from exactmarkov.algebra.polynomials import Polynomial, WithUnknown, polynomial

Rows: TypeAlias = Sequence[Mapping[int, Element]]
Factors: TypeAlias = list[tuple[Polynomial, int]]
"""Monic polynomials, each with its multiplicity."""


def submatrix(rows: Rows, members: Sequence[int]) -> list[dict[int, Element]]:
    """The rows and columns of some members, numbered in their order."""
    place = {i: k for k, i in enumerate(members)}
    return [{place[j]: value for j, value in rows[i].items() if j in place} for i in members]


def characteristic_factors(field: Field, rows: Rows) -> Factors:
    """The factors of det(x - M), from its strongly connected blocks. They are irreducible unless entries hold surds."""
    found: dict[str, tuple[Polynomial, int]] = {}
    for block in components(rows):
        for factor, power in _block_factors(field, submatrix(rows, block)):
            name = str(factor)
            found[name] = factor, power + found.get(name, (factor, 0))[1]
    if all(variable.value.is_Symbol for variable in field.variables):
        return list(found.values())
    return _coprime([*found.values(), (polynomial(field, [0, 1]), 0), (polynomial(field, [-1, 1]), 0)])


def characteristic(field: Field, rows: Rows) -> Polynomial:
    """det(x - M), up to a constant factor."""
    if field.variables:
        return WithUnknown(field).monic(_symbolic_characteristic(field, rows))
    return fmpq_poly(_whole_characteristic(field, rows))


def _block_factors(field: Field, rows: Rows) -> Iterator[tuple[Polynomial, int]]:
    if len(rows) == 1:
        yield polynomial(field, [-rows[0].get(0, field.zero), 1]), 1
    elif field.variables:
        factors = irreducible_factors(_symbolic_characteristic(field, rows))[1]
        yield from ((WithUnknown(field).monic(f), power) for f, power in factors if f.degrees()[0])
    else:
        yield from ((f / f.leading_coefficient(), int(power)) for f, power in characteristic(field, rows).factor()[1])


def _symbolic_characteristic(field: Field, rows: Rows) -> fmpz_mpoly:
    ring, shifted = WithUnknown(field), []
    for i, row in enumerate(rows):
        wholes, scale = field.cleared(row.values())
        shifted.append(dict(zip(row, map(ring.lifted, wholes))))
        shifted[i][i] = shifted[i].get(i, 0) - ring.lifted(scale, [1])
    return triangularize(shifted, markowitz_order(shifted) or [])


def _whole_characteristic(field: Field, rows: Rows) -> fmpz_poly:
    """det(xD - W), where M = D⁻¹W is cleared row by row, from its images modulo primes.

    FLINT's own routine clears all rows by one denominator, which makes the numbers many times longer.
    """
    size, cleared = len(rows), [field.cleared(row.values()) for row in rows]
    whole, scales = fmpz_mat(size, size), [scale for _, scale in cleared]
    for i, (row, (values, _)) in enumerate(zip(rows, cleared)):
        for j, value in zip(row, values):
            whole[i, j] = value
    bound, leading = 2 * prod(scale + sum(map(abs, values)) for values, scale in cleared), prod(scales)
    result, modulus, primes = fmpz_poly(), fmpz(1), (p for p in count(2**62 + 1, 2) if fmpz(p).is_prime())
    while modulus <= bound:
        if leading % (prime := next(primes)):
            divide = nmod_mat(size, size, prime)
            for i, scale in enumerate(scales):
                divide[i, i] = 1 / nmod(scale, prime)
            image = (divide * nmod_mat(whole, prime)).charpoly() * nmod(leading, prime)
            step = (image - nmod_poly(result, prime)) * (1 / nmod(modulus, prime))
            result, modulus = result + modulus * fmpz_poly(list(map(int, step.coeffs()))), modulus * prime
    return fmpz_poly([c - modulus if 2 * c > modulus else c for c in result.coeffs()])


def _coprime(pending: Factors) -> Factors:
    """FLINT takes √2 for one more unknown, so it misses common factors that only (√2)² = 2 reveals."""
    done: Factors = []
    while pending:
        factor, power = pending.pop()
        if factor.degree() < 1:
            continue
        if (common := factor.xgcd(factor.derivative())[0]).degree():
            pending += [(common, power), (factor // common, power)]
            continue
        for k, (other, other_power) in enumerate(done):
            if (common := factor.xgcd(other)[0]).degree():
                del done[k]
                pending += [(common, power + other_power), (factor // common, power), (other // common, other_power)]
                break
        else:
            done.append((factor, power))
    return [(factor, power) for factor, power in done if power]
