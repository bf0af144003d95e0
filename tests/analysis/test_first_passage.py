"""The whole law of a first passage time."""

from fractions import Fraction
from math import comb, inf

import pytest
import sympy as sp
from hypothesis import given, settings

import exactmarkov as em
from tests import oracles
from tests.chains import (
    Sample,
    fractions,
    parametric_samples,
    random_point,
    random_positions,
    random_start,
    randoms,
    samples,
    some_times,
)
from tests.oracles import dot, is_close, is_same

R = sp.Rational
a, b, n, p, s, t, z = sp.symbols("a b n p s t z")


def check_law(sample, point, rng):
    targets, start = random_positions(rng, sample.size), random_start(rng, sample.size)
    law, rates = (
        em.first_passage(sample.chain, sample.labels(targets), start),
        oracles.stopped(sample.at(point), targets),
    )
    rows = rates if sample.continuous else [[x + (i == j) for j, x in enumerate(row)] for i, row in enumerate(rates)]
    formulas = [law.cdf("t"), law.survival("t"), law.density("t") if sample.continuous else law.probability("t")]
    before = 0
    for time in some_times(sample):
        now = oracles.forward(start, oracles.transition(Sample(rows, [], sample.continuous), time))
        arrived = sum(now[j] for j in targets)
        mass = sum(oracles.forward(now, rates)[j] for j in targets) if sample.continuous else arrived - before
        for formula, expected in zip(formulas, (arrived, 1 - arrived, mass)):
            if oracles.covers(formula, point):
                assert is_close(em.evaluate(formula, {**point, t: time}), expected), (targets, start, point, time)
        before = arrived


@given(samples(5), randoms)
def test_the_law_is_that_of_the_stopped_chain(sample, rng):
    check_law(sample, {}, rng)


@settings(max_examples=20)
@given(parametric_samples(4), randoms)
def test_the_law_with_parameters(sample, rng):
    check_law(sample, random_point(rng, sample), rng)


@given(samples(5), randoms)
def test_moments_are_the_direct_ones_and_the_derivatives_of_the_transform(sample, rng):
    targets, start = random_positions(rng, sample.size), random_start(rng, sample.size)
    law = em.first_passage(sample.chain, sample.labels(targets), start)
    mean, second = (dot(start, values) for values in oracles.hitting_moments(sample, targets))
    assert fractions([law.moment(0), law.mean, law.moment(2)]) == [1, mean, second]
    assert fractions(law.variance) == (inf if mean == inf else second - mean**2)
    transform = law.laplace_transform("s") if sample.continuous else law.generating_function("z").subs(z, sp.exp(-s))
    arrival = dot(start, oracles.hitting_probabilities(sample, targets))
    assert fractions(transform.subs(s, 0)) == fractions(law.arrival) == arrival
    assert law.moment(3) == (-transform.diff(s, 3, simplify=False).subs(s, 0) if arrival == 1 else sp.oo)


def test_waiting_for_three_successes():
    law = em.first_passage({i: {i: 1 - p, i + 1: p} for i in range(3)} | {3: {3: 1}}, 3, 0)
    formula = law.probability("n")
    assert [sp.cancel(formula.subs(n, k)) for k in range(3)] == [0, 0, 0]
    for k in range(3, 7):
        assert is_same(formula.subs(n, k), comb(k - 1, 2) * p**3 * (1 - p) ** (k - 3))
        assert is_same(law.probability(k), formula.subs(n, k))
    assert is_same(law.generating_function("z"), (p * z / (1 - (1 - p) * z)) ** 3)
    assert fractions(law.subs(p="1/2").generating_function("-1/2")) == Fraction(-1, 125)


def test_the_density_has_a_branch_for_equal_rates():
    law = em.first_passage(em.ContinuousChain("0, a, 0; 0, 0, b; 0, 0, 0"), 2, 0)
    density = law.density("t")
    assert is_same(density.subs({a: 1, b: 2}), 2 * (sp.exp(-t) - sp.exp(-2 * t)))
    assert is_same(density.subs({a: 3, b: 3}), 9 * t * sp.exp(-3 * t))
    assert is_same(law.subs(b=a).density("t"), a**2 * t * sp.exp(-a * t))
    assert is_same(law.laplace_transform("s"), a * b / ((a + s) * (b + s)))


def test_a_start_in_the_target_takes_no_time():
    law = em.first_passage("0 1; 1 0", 0, 0)
    assert [law.probability(0), law.probability(2), law.cdf(0), law.mean, law.generating_function()] == [1, 0, 1, 0, 1]


def test_refusals():
    steps, rates = em.first_passage("1-z, z; 0, 1", 1, 0), em.first_passage(em.ContinuousChain("0 1; 0 0"), 1, 0)
    for call in steps.density, rates.probability, rates.generating_function:
        with pytest.raises(em.UndefinedError, match="Use"):
            call()
    for call, argument in (
        (steps.generating_function, "z"),
        (steps.generating_function, 2),
        (rates.laplace_transform, -2),
        (steps.moment, -1),
        (steps.moment, 1.5),
        (steps.probability, "1/2"),
    ):
        with pytest.raises(em.InputError):
            call(argument)


def test_a_hopeless_moment_is_refused():
    with pytest.raises(em.LimitError):
        em.first_passage("1/2 1/2; 0 1", 1, 0).moment(10**6)
