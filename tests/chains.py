"""Seeded random chains for property tests.

The labels are the numbers 0…n-1 in a shuffled order, so a label that is taken for a position gives a wrong answer.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from random import Random

import sympy as sp
from hypothesis import note
from hypothesis import strategies as st

import exactmarkov as em

p, q = sp.symbols("p q")
randoms = st.integers(0, 2**48).map(Random)

ONEGIN = em.MarkovChain("p1, 1-p1; p0, 1-p0", states=["V", "C"])
ONEGIN_VALUES = {"p1": "0.128", "p0": "0.663"}


@dataclass(frozen=True)
class Sample:
    """A matrix of fractions or of SymPy formulas. The oracles work on its positions."""

    rows: list
    states: list
    continuous: bool = False

    @property
    def chain(self):
        return (em.ContinuousChain if self.continuous else em.MarkovChain)(self.rows, self.states)

    @property
    def size(self):
        return len(self.rows)

    @property
    def symbols(self):
        return sorted(sp.Matrix(self.rows).free_symbols, key=str)

    def labels(self, positions):
        return {self.states[i] for i in positions}

    def at(self, point):
        return replace(self, rows=[[fraction(sp.S(entry).xreplace(point)) for entry in row] for row in self.rows])

    def __repr__(self):
        text = "; ".join(", ".join(map(str, row)) for row in self.rows)
        return f'{"ContinuousChain" if self.continuous else "MarkovChain"}("{text}", {self.states})'


def fraction(value):
    """The fraction that a SymPy value is. Anything else fails, a float or an unreduced expression included."""
    assert isinstance(value, sp.Rational), value
    return Fraction(value.p, value.q)


def fractions(values):
    """A scalar, vector or matrix as nested lists of fractions, with infinities as floats."""
    if isinstance(values, sp.Basic):
        return float(values) if values in (sp.oo, -sp.oo) else fraction(values)
    return [fractions(value) for value in values]


def _some(rng, choices, most):
    choices = list(choices)
    return set(rng.sample(choices, rng.randint(1, min(most, len(choices)))))


def _dense(rng, size):
    return [set(range(size)) for _ in range(size)]


def _ring(rng, size):
    return [{(i + 1) % size} | _some(rng, range(size), 2) for i in range(size)]


def _line(rng, size):
    return [{max(i - 1, 0), min(i + 1, size - 1), *[i] * rng.randint(0, 1)} for i in range(size)]


def _periodic(rng, size):
    period = rng.randint(min(2, size), size)
    return [set(range((i % period + 1) % period, size, period)) for i in range(size)]


def _sparse(rng, size):
    return [_some(rng, range(size), 2) for _ in range(size)]


def _triangular(rng, size):
    return [{min(i + 1, size - 1)} | _some(rng, range(i, size), 2) for i in range(size)]


def _reducible(rng, size):
    """Two closed parts of any shape, and states that feed them."""
    graph = []
    for _ in range(2):
        first, count = len(graph), min(rng.randint(1, max(1, size // 2)), size - len(graph))
        graph += [{first + j for j in row} for row in rng.choice([_periodic, _ring])(rng, count)] if count else []
    return graph + [_some(rng, range(size), 3) for _ in range(size - len(graph))]


IRREDUCIBLE = (_dense, _ring, _line, _periodic)
ANY = (*IRREDUCIBLE, _sparse, _sparse, _triangular, _reducible, _reducible)


def small(rng):
    """Few different weights make eigenvalues repeat, and matrices singular or defective."""
    return rng.choice([1, 1, 1, 2, 3])


def extreme(rng):
    return rng.choice([1, 7, 10**12, rng.randrange(1, 10**100), Fraction(1, 10**300)])


def _shuffled_graph(rng, size, shapes):
    graph, order = rng.choice(shapes)(rng, size), rng.sample(range(size), size)
    return [sorted(order.index(j) for j in graph[i]) for i in order]


def _sample(rng, entries, continuous):
    size = len(entries)
    rows = [[row.get(j, Fraction(0)) for j in range(size)] for row in entries]
    for i, row in enumerate(rows if continuous else ()):
        row[i] -= sum(row)
    return Sample(rows, rng.sample(range(size), size), continuous)


def rational_sample(rng, size, shapes=ANY, weight=small, continuous=False):
    entries = []
    for targets in _shuffled_graph(rng, size, shapes):
        weights = {j: Fraction(weight(rng)) for j in targets}
        total = 2 if continuous else sum(weights.values())
        entries.append({j: value / total for j, value in weights.items()})
    return _sample(rng, entries, continuous)


def parametric_sample(rng, size, shapes=ANY, continuous=False, symbols=(p, q)):
    """Each row breaks a stick, so the chain is valid for all parameters from 0 to 1, both ends included."""
    cuts, entries = [*symbols, *symbols, 1 - symbols[0], sp.Rational(1, 2), sp.Rational(1, 3)], []
    for *targets, last in _shuffled_graph(rng, size, shapes):
        row, rest = {}, sp.S.One
        for j in targets:
            cut = rng.choice(cuts)
            row[j], rest = (cut, rng.choice(cuts)) if continuous else (rest * cut, rest * (1 - cut))
        entries.append(row | {last: rest})
    return _sample(rng, entries, continuous)


def _strategy(build, most, continuous, **options):
    def sample(rng):
        size = max(rng.randint(1, most), rng.randint(1, most))
        drawn = build(rng, size, continuous=rng.random() < 0.35 if continuous is None else continuous, **options)
        note(repr(drawn))
        return drawn

    return randoms.map(sample)


def samples(most=6, continuous=None, **options):
    """Rational chains of up to ``most`` states, in both kinds of time unless one is given."""
    return _strategy(rational_sample, most, continuous, **options)


def parametric_samples(most=4, continuous=None, **options):
    return _strategy(parametric_sample, most, continuous, **options)


def random_point(rng, sample, boundary=False):
    """The values come from a short list, so that parameters and eigenvalues often coincide."""
    values = [sp.Rational(k, 6) for k in (2, 3, 3, 4, 5, *[0, 0, 6, 6] * boundary)]
    return {symbol: rng.choice(values) for symbol in sample.symbols}


def random_start(rng, size):
    """A distribution in state order, which is often on one state."""
    support = _some(rng, range(size), rng.choice([1, size]))
    weights = [rng.randint(1, 3) * (i in support) for i in range(size)]
    return [Fraction(weight, sum(weights)) for weight in weights]


def random_reward(rng, size):
    return [Fraction(rng.randint(-2, 3), rng.randint(1, 2)) for _ in range(size)]


def random_positions(rng, size):
    return _some(rng, range(size), 2)


def typed_sample(text, continuous=False):
    """A sample from rows in SymPy's own syntax, which part at semicolons."""
    rows = [[sp.S(entry) for entry in row.split("," if "," in row else None)] for row in text.split(";")]
    sample = Sample(rows, list(range(len(rows))), continuous)
    return sample if sample.symbols else sample.at({})


def some_times(sample):
    """Times from 0 on. In discrete time they outlast the terms of any zero eigenvalue."""
    return [0, sp.Rational(1, 3), 2] if sample.continuous else list(range(sample.size + 2))
