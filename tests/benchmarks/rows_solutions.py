"""Checking answers, beside solving with SymPy and simplifying the difference; and writing worked solutions."""

import random
from functools import cache

import sympy as sp

import exactmarkov as em
from tests.benchmarks.row import Row


def stationary_by_sympy(matrix):
    (vector,) = (matrix.T - sp.eye(matrix.rows)).nullspace()
    return vector / sum(vector)


def rows(seed):
    rng, n = random.Random(seed), sp.Symbol("n", integer=True, nonnegative=True)

    @cache
    def dense(size):
        counts = [[rng.randint(1, 9) for _ in range(size)] for _ in range(size)]
        return sp.ImmutableMatrix([[sp.Rational(count, sum(row)) for count in row] for row in counts])

    @cache
    def symbolic():
        a, b, c, d, f, g = sp.symbols("a b c d f g")
        return sp.ImmutableMatrix([[1 - a - b, a, b], [c, 1 - c - d, d], [f, g, 1 - f - g]])

    @cache
    def shares(matrix):
        return [sp.expand(share) for share in em.stationary(matrix)]

    @cache
    def closed_form():
        return sp.expand(em.transition(dense(3), n)[0, 0])

    def same_shares(matrix):
        return all(sp.simplify(x - y) == 0 for x, y in zip(stationary_by_sympy(matrix), shares(matrix)))

    def every_form(*call):
        solution = em.explain(*call)
        return solution.text(), solution.markdown(), solution.latex()

    for name, matrix in ("40 rational states", lambda: dense(40)), ("3 symbolic states", symbolic):
        yield Row(
            f"check stationary, {name}",
            lambda matrix=matrix: em.check(em.stationary, matrix(), answer=shares(matrix())),
            {"SymPy": lambda matrix=matrix: same_shares(matrix())},
            prepare=lambda matrix=matrix: shares(matrix()),
        )
    yield Row(
        "check a closed form, 3 states",
        lambda: em.check(em.transition, dense(3), n, at=(0, 0), answer=closed_form()),
        {"SymPy": lambda: sp.simplify((dense(3) ** n)[0, 0] - closed_form())},
        prepare=closed_form,
    )
    yield Row(
        "check a wrong matrix, 40 states",
        lambda: em.check(em.transition, dense(40), 2, answer=dense(40)).slip,
        prepare=lambda: dense(40),
    )
    yield Row("explain stationary, 12 states", lambda: every_form(em.stationary, dense(12)), prepare=lambda: dense(12))
    yield Row("explain transition, 3 symbolic states", lambda: every_form(em.transition, symbolic(), "n"))
    yield Row("explain variance, 2 states", lambda: every_form(em.variance_of_sum, "a, 1-a; b, 1-b", 0, "n"))
