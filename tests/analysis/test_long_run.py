"""Stationary distributions, limits and time averages."""

from dataclasses import replace
from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given, settings

import exactmarkov as em
from tests import oracles
from tests.chains import (
    IRREDUCIBLE,
    ONEGIN,
    ONEGIN_VALUES,
    extreme,
    fractions,
    parametric_samples,
    random_point,
    random_reward,
    random_start,
    randoms,
    samples,
)
from tests.oracles import is_close, is_same

R = sp.Rational
p, p0, p1, x, beta = sp.symbols("p p0 p1 x beta")
FLIP = [[0, 1], [1, 0]]


def test_three_states():
    pi = em.stationary([[0.4, 0.6, 0], [0.2, 0.5, 0.3], [0.1, 0.7, 0.2]])
    assert list(pi) == [R(19, 85), R(48, 85), R(18, 85)]


def test_two_states_in_symbols():
    pi = em.stationary(ONEGIN)
    assert is_same(pi["V"], p0 / (1 - p1 + p0))
    assert em.latex(pi["V"]) == r"\frac{p_{0}}{1 - p_{1} + p_{0}}"
    assert pi.subs(p1=0.128, p0=0.663)["V"] == em.stationary(ONEGIN.subs(ONEGIN_VALUES))["V"] == R(663, 1535)


def test_unique_is_not_ergodic_is_not_convergent():
    assert em.has_unique_stationary(FLIP)
    assert list(em.stationary(FLIP)) == list(em.long_run(FLIP, 0)) == [R(1, 2), R(1, 2)]
    assert em.period(FLIP) == 2
    assert not em.is_ergodic(FLIP)
    with pytest.raises(em.UndefinedError, match=r"no limit.*period 2.*long_run"):
        em.limiting(FLIP, 0)
    with pytest.raises(em.UndefinedError, match="start="):
        em.limiting(FLIP)


def test_several_closed_classes_are_named_and_none_is_picked():
    chain = em.MarkovChain("0 0 1 0; 1/4 1/4 1/4 1/4; 1/2 0 1/2 0; 0 0 0 1", states=["a", "b", "c", "d"])
    with pytest.raises(em.UndefinedError, match=r'\{"a", "c"\}, \{"d"\}.*stationary_distributions'):
        em.stationary(chain)
    assert [list(pi) for pi in em.stationary_distributions(chain)] == [[R(1, 3), 0, R(2, 3), 0], [0, 0, 0, 1]]
    for analysis in em.long_run, em.limiting:
        with pytest.raises(em.UndefinedError, match="start="):
            analysis(chain)


@given(samples(8, shapes=IRREDUCIBLE, weight=extreme))
def test_balance_holds_exactly_on_stiff_chains(sample):
    pi = fractions(em.stationary(sample.chain))
    assert sum(pi) == 1
    assert min(pi) > 0
    assert not any(oracles.forward(pi, oracles.generator(sample)))


@given(samples(7))
def test_each_closed_class_has_its_distribution(sample):
    limit = oracles.long_run(sample)
    expected = [limit[members[0]] for members in oracles.closed_classes(sample)]
    assert fractions(em.stationary_distributions(sample.chain)) == expected
    if len(expected) == 1:
        assert [fractions(em.stationary(sample.chain))] == expected
    else:
        with pytest.raises(em.UndefinedError, match="not unique"):
            em.stationary(sample.chain)


@given(samples(7), randoms)
def test_time_average(sample, rng):
    start, reward = random_start(rng, sample.size), random_reward(rng, sample.size)
    expected = oracles.forward(start, oracles.long_run(sample))
    assert fractions(em.long_run(sample.chain, start)) == expected
    assert fractions(em.stationary_mean(sample.chain, reward, start)) == oracles.dot(expected, reward)


@settings(max_examples=60)
@given(samples(6, continuous=False), randoms)
def test_there_is_a_limit_exactly_when_all_subsequences_agree(sample, rng):
    start = random_start(rng, sample.size)
    # Every period divides 60, so the chain that takes 60 steps at once converges.
    leaps = replace(sample, rows=oracles.power(oracles.power(sample.rows, 6), 10))
    along_multiples = oracles.forward(start, oracles.long_run(leaps))
    if oracles.forward(along_multiples, sample.rows) == along_multiples:
        assert fractions(em.limiting(sample.chain, start)) == along_multiples
    else:
        with pytest.raises(em.UndefinedError, match="no limit"):
            em.limiting(sample.chain, start)


def test_a_cycle_may_be_filled_evenly_over_time():
    # Half enters state 2 at time 1, and half at time 2.
    assert list(em.limiting("0 1/2 1/2 0; 0 0 1 0; 0 0 0 1; 0 0 1 0", 0)) == [0, 0, R(1, 2), R(1, 2)]
    # Half enters each state of the cycle, but in step with the other.
    with pytest.raises(em.UndefinedError):
        em.limiting("0 1/2 1/2 0; 0 0 0 1; 0 0 0 1; 0 0 1 0", 0)


def test_a_limit_that_depends_on_a_parameter_is_not_guessed():
    with pytest.raises(em.UndecidedError, match="only if x = 1/2"):
        em.limiting(FLIP, [x, 1 - x])
    with pytest.raises(em.UndefinedError):
        em.limiting("p, 1-p, 0; 0, 0, 1; 0, 1, 0", 0)


@given(samples(6), randoms)
def test_relabelling_changes_nothing(sample, rng):
    order, names = rng.sample(range(sample.size), sample.size), [("state", label) for label in sample.states]
    moved = replace(sample, rows=[[sample.rows[i][j] for j in order] for i in order], states=[names[i] for i in order])
    before, after = em.long_run(sample.chain, sample.states[0]), em.long_run(moved.chain, names[0])
    assert after.states == tuple(moved.states)
    assert list(before) == [after[name] for name in names]


@given(parametric_samples(5), randoms)
def test_solving_and_substituting_commute(sample, rng):
    point, start = random_point(rng, sample), random_start(rng, sample.size)
    formulas = em.long_run(sample.chain, start)
    expected = oracles.forward(start, oracles.long_run(sample.at(point)))
    assert fractions(value.xreplace(point) for value in formulas) == expected
    edge = random_point(rng, sample, boundary=True)
    assert fractions(formulas.subs(edge)) == oracles.forward(start, oracles.long_run(sample.at(edge)))


def test_the_general_chain_of_three_states_agrees_with_sympy():
    chain = em.MarkovChain("1-a-b, a, b; c, 1-c-d, d; f, g, 1-f-g")
    unknowns = sp.Matrix([sp.symbols("u:3")])
    (solution,) = sp.linsolve([*(unknowns * chain.matrix - unknowns), sum(unknowns) - 1], *unknowns)
    assert all(sp.cancel(found - expected) == 0 for found, expected in zip(em.stationary(chain), solution))


def test_formulas_are_in_lowest_terms():
    assert list(em.stationary("1-p, p; 2p, 1-2p")) == [R(2, 3), R(1, 3)]
    assert list(em.stationary("0, p, 1-p; 1-p, 0, p; p, 1-p, 0")) == [R(1, 3)] * 3


@pytest.mark.parametrize(
    "a, b",
    [
        (sp.sqrt(2) / 2, sp.sqrt(3) / 3),
        (sp.cbrt(2) - 1, (sp.sqrt(5) - 1) / 2),
        (sp.exp(-beta), sp.exp(-2 * beta) / 2),
        (1 / (1 + sp.exp(beta)), sp.sqrt(beta) / (1 + beta)),
        (sp.cos(beta) ** 2, sp.log(2)),
    ],
)
def test_surds_and_functions_as_entries(a, b):
    pi = em.stationary([[1 - a, a, 0], [0, 1 - b, b], [1, 0, 0]])
    weights = [oracles.number(sp.S(weight).subs(beta, R(2, 3))) for weight in (1 / a, 1 / b, 1)]
    assert is_close([value.subs(beta, R(2, 3)) for value in pi], [weight / sum(weights) for weight in weights])


def test_nearly_uncoupled_states():
    tiny = Fraction(1, 10**300)
    pi = em.stationary([[1 - tiny, tiny, 0], [3 * tiny, 1 - 4 * tiny, tiny], [0, 1, 0]])
    assert fractions(pi) == [weight / (4 + tiny) for weight in (3, 1, tiny)]


def test_a_queue_in_continuous_time():
    chain = em.ContinuousChain("0, lambda, 0; mu, 0, lambda; 0, mu, 0")
    rho = sp.Symbol("lambda") / sp.Symbol("mu")
    for pi in em.stationary(chain), em.limiting(chain, 0):
        assert all(is_same(pi[i], rho**i / (1 + rho + rho**2)) for i in range(3))


def test_a_class_that_splits_on_substitution_is_not_picked_from():
    (pi,) = em.stationary_distributions(ONEGIN)
    assert list(pi.subs(p0=0)) == [0, 1]
    with pytest.raises(em.UndefinedError, match="splits"):
        pi.subs(p0=0, p1=1)


def test_a_reward_may_be_a_rule():
    coin = em.MarkovChain("1/2, 1/2; 1/2, 1/2", states=[2, 5])
    assert em.stationary_mean(coin, "i^2") == em.stationary_mean(coin, lambda i: i * i) == sp.Rational(29, 2)
    assert em.stationary_mean(coin, "2i") == 7
    assert em.stationary_mean(em.MarkovChain(coin.matrix, states=["i", "j"]), "i") == sp.S.Half


def test_the_wrong_kind_of_chain_is_named():
    with pytest.raises(em.InputError, match="use ContinuousChain"):
        em.MarkovChain("-2 2; 1 -1")
    with pytest.raises(em.InputError, match="use MarkovChain"):
        em.ContinuousChain("0.5 0.5; 0.2 0.8")
