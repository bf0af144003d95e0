"""Every requested digit is right, whatever mpmath's own precision is."""

from fractions import Fraction

import mpmath
import pytest
import sympy as sp

import exactmarkov as em
from tests import oracles
from tests.chains import ONEGIN, ONEGIN_VALUES, typed_sample
from tests.oracles import is_close, mp

CUBIC = typed_sample("2/3 1/3 0 0; 1/4 1/4 1/2 0; 0 1/5 1/5 3/5; 0 0 1/7 6/7")


def exact(value):
    return sp.Rational(sp.Float(value, 2000))


@pytest.mark.parametrize("caller_digits", [3, 200])
def test_the_callers_precision_is_neither_used_nor_changed(caller_digits):
    with mpmath.workdps(caller_digits):
        found = [
            em.stationary(CUBIC.chain, digits=50),
            em.transition(CUBIC.chain, 30, digits=50)[0],
            em.distribution(CUBIC.chain, 30, 0, digits=50),
            em.evaluate(em.distribution(CUBIC.chain, "n", 0), 50, n=30),
        ]
        roots = em.eigenvalues(CUBIC.chain, digits=50)
        assert mpmath.mp.dps == caller_digits
    assert is_close(found, [oracles.long_run(CUBIC)[0], *[oracles.power(CUBIC.rows, 30)[0]] * 3], 50)
    assert is_close(sum(map(oracles.number, roots)), sum(CUBIC.rows[i][i] for i in range(4)), 49)
    assert all(isinstance(value, mpmath.mpf) for values in (*found, roots) for value in values)


def test_a_thousand_digits_of_a_root_sum():
    found = em.evaluate(em.transition(CUBIC.chain, "n")[0, 3], 1000, n=9)
    assert abs(exact(found) / oracles.power(CUBIC.rows, 9)[0][3] - 1) < sp.Rational(1, 10**1000)


def test_a_root_sum_that_cancels_to_zero_is_zero():
    formula = em.transition(CUBIC.chain, "n")[0, 3]
    assert [em.evaluate(formula, n=k) for k in range(3)] == [0, 0, 0]


def test_cancellation_between_nearly_equal_rates():
    formula = em.distribution(em.ContinuousChain("0, a, 0; 0, 0, b; 0, 0, 0"), "t", 0)[1]
    assert is_close(em.evaluate(formula, a=1, b="1 + 1e-400", t=2), 2 * mp.exp(-2), 30)


def test_cancellation_at_a_tiny_time():
    chain = em.ContinuousChain("0 1 0 0; 0 0 2 0; 0 0 0 3; 1 0 0 0")
    # Three jumps at the rates 1, 2 and 3 have the probability 6t³/3!, to first order.
    for found in em.evaluate(em.transition(chain, "t"), t="1e-100"), em.transition(chain, "1e-100", digits=30):
        assert is_close(found[0, 3], Fraction(1, 10**300), 30, floor=0)


def test_values_below_the_range_of_floats():
    found = em.transition(em.ContinuousChain("0 1; 0 0"), 10**6, digits=30)
    assert is_close(found[0, 0], mp.exp(-(10**6)), 30, floor=0)
    assert found[1, 0] == 0


def test_complex_eigenvalues_are_complex():
    roots = list(em.eigenvalues("0 1 0; 0 0 1; 1 0 0", digits=40))
    assert list(map(isinstance, roots, [mpmath.mpf, mpmath.mpc, mpmath.mpc])) == [True] * 3
    assert is_close(roots, [1, mp.expjpi(mp.mpf(2) / 3), mp.expjpi(mp.mpf(-2) / 3)], 40)


def test_ways_to_give_values():
    pi, expected = em.stationary(ONEGIN), Fraction(663, 1535)
    assert is_close(em.evaluate(pi, p1=0.128, p0=0.663)["V"], expected)
    assert is_close(em.evaluate(pi["V"], ONEGIN_VALUES), expected)
    assert is_close(em.evaluate(pi["V"], 50, {sp.Symbol("p1"): "16/125"}, p0="66.3%"), expected, 50)
    rates = em.stationary(em.ContinuousChain("0, λ; 1, 0"))
    assert em.evaluate(rates[0], {"lambda": 3}) == em.evaluate(rates, {"λ": 3})[0] == 0.25


def test_an_infinite_mean_evaluates_to_infinity():
    assert list(em.evaluate(em.hitting_time("1/2 1/2 0; 0 1 0; 0 0 1", 1))) == [2, 0, mpmath.inf]


def test_a_pole_is_an_error():
    with pytest.raises(em.UndefinedError, match="divides by zero"):
        em.evaluate(em.stationary(ONEGIN)["V"], p0=0, p1=1)
    with pytest.raises(em.UndefinedError, match="not unique"):
        em.evaluate(em.stationary(ONEGIN), p0=0, p1=1)


def test_a_missing_value_is_named():
    with pytest.raises(em.InputError, match="value for p1"):
        em.evaluate(em.stationary(ONEGIN), p0="1/2")


@pytest.mark.parametrize("digits", [0, -3, 2.5, "many", True, 10**9])
def test_bad_digits(digits):
    with pytest.raises(em.InputError, match="digits"):
        em.stationary(CUBIC.chain, digits=digits)


@pytest.mark.parametrize("values", [{"n": -1, "x": 0}, {"n": "1/2", "x": 0}, {"n": 1, "x": 2}], ids=str)
def test_values_that_subs_refuses_are_not_evaluated(values):
    with pytest.raises(em.InputError):
        em.evaluate(em.distribution("1/2 1/2; 1/3 2/3", "n", ["x", "1-x"]), values)


def test_decimals_are_not_stretched_to_digits_that_they_lack():
    chain = "1/2, 1/2; 1/7, 6/7"
    for short in em.stationary(chain, digits=5), em.transition(chain, 40, digits=5)[0], em.evaluate("2/9", 5):
        with pytest.raises(em.InputError, match="Only 5 digits"):
            em.evaluate(short, 30)
    assert str(em.evaluate(em.stationary(chain, digits=30), 5)).split() == ["0", "0.22222", "1", "0.77778"]
