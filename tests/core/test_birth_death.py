"""Building a birth–death chain: its matrix, its domain, and bad input."""

import pickle

import pytest
import sympy as sp

import exactmarkov as em
from exactmarkov import BirthDeathChain


def test_a_move_past_an_end_stays_put():
    assert BirthDeathChain("p", "1-p", "N").subs(N=2) == em.MarkovChain("1-p, p, 0; 1-p, 0, p; 0, 1-p, p")


def test_exceptions_and_absorbing_states():
    chain = BirthDeathChain({0: 5, "i": "a/i"}, "i", "2M", absorbing=["2M"], continuous=True)
    assert chain.subs(M=1) == em.ContinuousChain("0, 5, 0; 1, 0, a; 0, 0, 0")


def test_it_is_a_value():
    chain = BirthDeathChain(0.4, "q", "N", assume="q < 1/2")
    assert pickle.loads(pickle.dumps(chain)) == chain == BirthDeathChain("2/5", "q", "N", assume="q < 1/2")
    assert chain != BirthDeathChain(0.4, "q", "N")


@pytest.mark.parametrize(
    ("up", "down", "top", "inside", "outside"),
    [
        ("p", "q", "oo", {"p": "1/2", "q": "1/2"}, {"p": "2/3", "q": "1/2"}),
        ("a*(N-i)", "a*i", "N", {"a": "1/5", "N": 5}, {"a": "1/5", "N": 6}),
        ("1/2-a/(i+1)", "1/2", "oo", {"a": "1/3"}, {"a": "2/3"}),
        ("q^i/2", "1/2", "N", {"q": "1/2", "N": 3}, {"q": "-1/2", "N": 3}),
    ],
)
def test_domain(up, down, top, inside, outside):
    domain = BirthDeathChain(up, down, top).domain
    points = [{sp.Symbol(name): sp.Rational(value) for name, value in point.items()} for point in (inside, outside)]
    assert [domain.subs(point) for point in points] == [True, False]


@pytest.mark.parametrize(
    ("up", "down", "top", "options", "message"),
    [
        ("5-i", 1, "oo", {"continuous": True}, "up is -1 at i = 6, which is negative"),
        (1, "i-3", "N", {"continuous": True}, "down is -2 at i = 1"),
        ("1/2", "-1/2", 4, {}, "down is -1/2 at i = 0"),
        ("2/3", "2/3", "N", {}, "4/3 at i = 1 when N = 2, which exceeds 1"),
        ("i/10", "1/10", "N", {}, "11/10 at i = 10 when N = 11"),
        ("i/10", "1/10", 11, {}, "11/10 at i = 10"),
        ("1/i", 1, "N", {"continuous": True}, "up divides by zero at i = 0"),
        ("p", "-p", "N", {}, "No parameter values"),
        ("p", "q", "N", {"assume": "p > 2"}, "No parameter values"),
        ("p", "q", -1, {}, "top is -1"),
        ("p", "q", "N/2", {}, "whole number"),
        ("p", "q", "i", {}, "current state"),
        ("p", "q", 10**12, {}, "too many states"),
        ("p", "q", "N", {"absorbing": ["N+1"]}, "not among 0…N"),
        ("p+", "q", "N", {}, "up: .* is not mathematics"),
        ({0: 1}, "q", "N", {}, 'under the key "i"'),
        (abs, "q", "N", {}, "Python function"),
    ],
)
def test_bad_chains(up, down, top, options, message):
    with pytest.raises(em.InputError, match=message):
        BirthDeathChain(up, down, top, **options)


@pytest.mark.parametrize(
    ("values", "message"), [({"N": 0}, "up divides by zero at N = 0"), ({"N": "5/2"}, "whole"), ({"a": 2}, "exceeds 1")]
)
def test_bad_values(values, message):
    with pytest.raises(em.InputError, match=message):
        BirthDeathChain("a*(N-i)/N", "a*i/N", "N").subs(values)
