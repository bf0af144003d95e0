"""Seeded chains of many shapes, as ``{from: {to: entry}}`` with SymPy entries."""

import random
from functools import cache
from itertools import pairwise

import sympy as sp

import exactmarkov as em

p, q = sp.symbols("p q")
fraction = cache(sp.Rational)


def weighted(targets, rng, heaviest=9):
    weights = [rng.randint(1, heaviest) for _ in targets]
    return {j: fraction(weight, sum(weights)) for j, weight in zip(targets, weights)}


def lattice(side):
    """The neighbours of each cell of a square."""
    steps = (0, 1), (1, 0), (0, -1), (-1, 0)
    cells = [(x, y) for x in range(side) for y in range(side)]
    return [[(x + a) * side + y + b for a, b in steps if {x + a, y + b}.isdisjoint((-1, side))] for x, y in cells]


def dense(size, rng):
    return [weighted(range(size), rng) for _ in range(size)]


def hundredths(size, rng):
    """Dense, with the two-place decimals of a textbook."""
    cuts = [[0, *sorted(rng.choices(range(101), k=size - 1)), 100] for _ in range(size)]
    return [{j: fraction(b - a, 100) for j, (a, b) in enumerate(pairwise(row)) if b > a} for row in cuts]


def grid(size, rng):
    return [weighted(near, rng) for near in lattice(round(size**0.5))]


def expander(size, rng):
    return [weighted(sorted({(i + 1) % size, i, *rng.sample(range(size), 2)}), rng) for i in range(size)]


def line(size, rng):
    return [weighted(range(max(i - 1, 0), min(i + 2, size)), rng) for i in range(size)]


def clusters(size, rng):
    """Nearly decomposable: blocks of ten that are left with the probability 10⁻¹²."""
    leak = sp.Rational(1, 10**12)
    rows = [weighted(range(i - i % 10, i - i % 10 + 10), rng) for i in range(size)]
    exits = [(i + 10 * rng.randrange(1, size // 10)) % size for i in range(size)]
    return [{j: x * (1 - leak) for j, x in row.items()} | {k: leak} for row, k in zip(rows, exits)]


def absorbing(size, rng):
    """Dense among the transient states, with three absorbing ones."""
    return dense(size, rng)[:-3] + [{i: sp.S.One} for i in range(size - 3, size)]


def shuffles(size, rng):
    """A mixture of three permutations, so π is uniform: a large chain with a small answer."""
    orders = [[*range(1, size), 0], rng.sample(range(size), size), rng.sample(range(size), size)]
    rows = [{} for _ in range(size)]
    for order, share in zip(orders, (2, 3, 5)):
        for row, j in zip(rows, order):
            row[j] = row.get(j, 0) + share
    return [{j: fraction(share, 10) for j, share in row.items()} for row in rows]


def layers(size, rng):
    """Twenty layers that are crossed one after the other, then two absorbing states."""
    width = size // 20
    ahead = [range(i - i % width + width, min(i - i % width + 2 * width, size)) for i in range(size - 2)]
    rows = [weighted(rng.sample(near, 3) if near else [size - 2, size - 1], rng, 2) for near in ahead]
    return [*rows, {size - 2: sp.S.One}, {size - 1: sp.S.One}]


def ehrenfest(size, rng):
    """Lazy, with size - 1 balls."""
    twice = 2 * (size - 1)
    rows = [{i - 1: fraction(i, twice), i: sp.S.Half, i + 1: fraction(size - 1 - i, twice)} for i in range(size)]
    return [{j: x for j, x in row.items() if x} for row in rows]


def general(size, rng):
    """A symbol for each move."""
    rows = [{j: sp.Symbol(f"a{i}{j}") for j in range(size) if j != i} for i in range(size)]
    return [row | {i: 1 - sp.Add(*row.values())} for i, row in enumerate(rows)]


def grid_pq(size, rng):
    """Two coins, p and q, choose among the neighbours."""
    heads, tails = [p * q, p * (1 - q)], [(1 - p) * q, (1 - p) * (1 - q)]
    choices = {2: [p, 1 - p], 3: [*heads, 1 - p], 4: heads + tails}
    return [dict(zip(rng.sample(near, len(near)), choices[len(near)])) for near in lattice(round(size**0.5))]


def ring_p(size, rng):
    """A ring with chords, in the one parameter p."""
    chords = [rng.choice([j for j in range(size) if j not in (i, (i + 1) % size)]) for i in range(size)]
    return [{(i + 1) % size: p / 2, j: (1 - p) / 2, i: sp.S.Half} for i, j in enumerate(chords)]


def rows_of(shape, size, seed):
    return dict(enumerate(shape(size, random.Random(seed))))


@cache
def chain_of(shape, size, seed):
    return em.MarkovChain(rows_of(shape, size, seed), states=range(size))


def complete(result):
    """Results are lazy, so a timing asks for every SymPy value."""
    if isinstance(result, em.Matrix | list):
        return [complete(part) for part in result]
    return list(result) if isinstance(result, em.Vector) else result
