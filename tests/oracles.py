"""Expected values from the definitions, in fractions and mpmath. Nothing here uses exactmarkov.

Matrices are lists of rows, and a sample is one from ``tests.chains``. The long run comes from null spaces and the
passage quantities from the long run, so they share no graph reasoning with the package.
"""

from fractions import Fraction
from functools import reduce
from math import gcd, inf

import mpmath
import sympy as sp

mp = mpmath.mp.clone()
mp.dps = 60


def identity(size):
    return [[Fraction(i == j) for j in range(size)] for i in range(size)]


def transposed(matrix):
    return [list(column) for column in zip(*matrix)]


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True) if a and b)


def times(left, right):
    return [[dot(row, column) for column in zip(*right)] for row in left]


def forward(vector, matrix):
    return times([vector], matrix)[0]


def minus(left, right):
    return [[a - b for a, b in zip(first, second)] for first, second in zip(left, right)]


def power(matrix, n):
    return reduce(times, [matrix] * n, identity(len(matrix)))


def _rational(matrix):
    return sp.Matrix(matrix).to_DM().to_field()


def _plain(matrix):
    return [[Fraction(int(x.numerator), int(x.denominator)) for x in row] for row in matrix.to_list()]


def inverse(matrix):
    return _plain(_rational(matrix).inv())


def generator(sample):
    return sample.rows if sample.continuous else minus(sample.rows, identity(sample.size))


def projector(rates):
    """The long-run matrix Π of a generator: the projection on its null space along its range."""
    matrix = _rational(rates)
    right, left = matrix.nullspace().transpose(), matrix.transpose().nullspace()
    return _plain(right * (left * right).inv() * left)


def long_run(sample):
    return projector(generator(sample))


def deviation(rates):
    """(Π - G)⁻¹ - Π."""
    limit = projector(rates)
    return minus(inverse(minus(limit, rates)), limit)


def stopped(sample, ends):
    """The generator of the chain that never leaves ``ends``."""
    return [[0 * x for x in row] if i in ends else row for i, row in enumerate(generator(sample))]


def hitting_probabilities(sample, targets, avoided=frozenset()):
    return [sum(row[j] for j in targets) for row in projector(stopped(sample, targets | avoided))]


def hitting_moments(sample, targets):
    """The mean and the second moment from each state, as in Kemeny and Snell."""
    visits, outside = deviation(stopped(sample, targets)), [int(i not in targets) for i in range(sample.size)]
    means = [dot(row, outside) for row in visits]
    seconds = [2 * dot(row, means) - (not sample.continuous) * mean for row, mean in zip(visits, means)]
    sure = [h == 1 for h in hitting_probabilities(sample, targets)]
    return [[x if is_sure else inf for x, is_sure in zip(values, sure)] for values in (means, seconds)]


def _walks(sample, longest):
    """For each length from 1 on, the states that each state can be in after that many steps."""
    edges = [{j for j, x in enumerate(row) if x > 0} for row in sample.rows]
    ends = edges
    for length in range(1, longest + 1):
        yield length, ends
        ends = [set().union(*(edges[j] for j in row)) for row in ends]


def classes(sample):
    """The members of each class, whether it is closed, and its period."""
    size, walks = sample.size, list(_walks(sample, sample.size))
    reach = [{i}.union(*(ends[i] for _, ends in walks)) for i in range(size)]
    groups = sorted({tuple(j for j in range(size) if j in reach[i] and i in reach[j]) for i in range(size)})
    periods = [gcd(*(n for n, ends in walks if any(i in ends[i] for i in group))) or None for group in groups]
    return [(g, reach[g[0]] == set(g), 1 if sample.continuous else d) for g, d in zip(groups, periods)]


def closed_classes(sample):
    return [members for members, closed, _ in classes(sample) if closed]


def transient_states(sample):
    return sorted(i for members, closed, _ in classes(sample) if not closed for i in members)


def is_reversible(sample):
    rows, states = sample.rows, range(sample.size)
    return all(pi[i] * rows[i][j] == pi[j] * rows[j][i] for pi in long_run(sample) for i in states for j in states)


def paths(rows, start, steps):
    """Every path of positive probability, with that probability."""
    found = [((i,), weight) for i, weight in enumerate(start) if weight]
    for _ in range(steps):
        found = [((*path, j), weight * x) for path, weight in found for j, x in enumerate(rows[path[-1]]) if x]
    return found


def number(value):
    if isinstance(value, sp.Basic):
        return mp.mpmathify(sp.N(value, mp.dps))
    return mp.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else mp.mpmathify(value)


def numbers(matrix):
    return mp.matrix([[number(x) for x in row] for row in matrix])


def exponential(rates, time):
    return mp.expm(numbers(rates) * number(time)).tolist()


def transition(sample, time):
    return exponential(sample.rows, time) if sample.continuous else power(sample.rows, time)


def is_close(found, expected, digits=28, floor=1e-25):
    """Whether scalars, or nested sequences of them, agree to some significant digits, counted from ``floor`` up."""
    if isinstance(expected, list | tuple):
        return all(is_close(x, y, digits, floor) for x, y in zip(found, expected, strict=True))
    return abs(number(found) - number(expected)) <= mp.mpf(10) ** -digits * max(abs(number(expected)), floor)


def is_same(found, expected):
    """Whether two formulas are equal, by SymPy's own algebra."""
    return sp.cancel(sp.together(sp.expand(found - expected))) == 0


def covers(formula, point):
    """Whether a formula claims a value at a point: it has no cases, or one of them applies."""
    return not isinstance(formula, sp.Piecewise) or any(condition.subs(point) for _, condition in formula.args)
