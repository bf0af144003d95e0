from fractions import Fraction

import pytest
import sympy as sp
from sympy import Rational as R

import exactmarkov as em


def test_states_come_in_the_order_found_and_zero_moves_are_not_followed():
    chain = em.from_rule(0, lambda i: {i + 1: Fraction(3 - i, 3), i - 1: Fraction(i, 3)})
    assert em.stationary(chain).items() == [(0, R(1, 8)), (1, R(3, 8)), (2, R(3, 8)), (3, R(1, 8))]


@pytest.mark.parametrize("zero", [0, 0.0, "0", "p - p", 1 - 0.7 - 0.3, sp.S.Zero])
def test_every_way_to_write_zero(zero):
    assert em.from_rule(0, lambda i: {0: 0.7, 1: 0.3, i + 2: zero}).states == (0, 1)


@pytest.mark.parametrize("chance", [0.01, Fraction(1, 100), "1%", R(1, 100)])
def test_pairs_for_one_state_add_up_exactly(chance):
    chain = em.from_rule(0, lambda _: ((min(k, 1), chance) for k in range(100)))
    assert chain.to_dict()[0] == {0: R(1, 100), 1: R(99, 100)}


def test_a_tuple_is_one_start_and_a_list_is_several():
    assert em.from_rule((0, 1), lambda state: {state[::-1]: 1}).states == ((0, 1), (1, 0))
    assert em.from_rule([0, 1], lambda state: {state: 1}).states == (0, 1)


def test_rates_weights_and_assumptions():
    a, b = sp.symbols("a b")
    rates = em.from_rule("up", lambda s: {"down": a} if s == "up" else {"up": "b"}, continuous=True)
    assert em.stationary(rates)["up"] == b / (a + b)
    assert em.from_rule(0, lambda _: {0: 1, 1: 3}, normalize="rows").matrix[0, 1] == R(3, 4)
    assert em.stationary(em.from_rule(0, lambda _: {0: a, 1: b}, assume="a+b=1"))[0] == a


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda s: {s + "a": 0.5, "": 0.4} if s == "aa" else {s + "a": 1}, r'"aa" sum to 9/10, not 1'),
        (lambda s: {"b": "1/2", "c": "1/3"} if s else {"b": 1}, r'"b" sums to 5/6, not 1'),
        (lambda s: {s: "p", "b": "q"}, r"sums to p \+ q"),
        (lambda s: {}, r"return \{state: 1\}"),
        (lambda s: None, r'step\(""\): it gave None'),
        (lambda s: [([1], 1)], "hashable"),
        (lambda s: {s: "1/"}, r'step\(""\)'),
    ],
)
def test_a_faulty_rule_is_named(step, message):
    with pytest.raises(em.InputError, match=message):
        em.from_rule("", step)


def test_the_search_stops_at_the_cap():
    assert len(em.from_rule(0, lambda i: {(i + 1) % 50: 1}, max_states=50).states) == 50
    with pytest.raises(em.LimitError, match=r"more than 49 states.*max_states="):
        em.from_rule(0, lambda i: {(i + 1) % 50: 1}, max_states=49)
    with pytest.raises(em.LimitError, match="more than 100,000 states"):
        em.from_rule(0, lambda i: {i + 1: 1})
