import itertools
import math
import random

import pytest
import sympy as sp
from scipy import stats

import exactmarkov as em
from exactmarkov import models

p, q = sp.symbols("p q")
CHAIN = em.MarkovChain("1-p, p; q, 1-q", ["a", "b"])


def test_the_likelihood_is_the_product_along_the_path():
    assert sp.expand(models.likelihood(CHAIN, "aabbba") - (1 - p) * p * (1 - q) ** 2 * q) == 0
    assert models.likelihood(CHAIN, ["ab", "ba"], ["1/3", "2/3"], several=True) == 2 * p * q / 9


@pytest.mark.parametrize("order", [0, 1, 2])
def test_the_likelihoods_of_all_continuations_sum_to_one(order):
    chain, opening = em.fit("abbcabacca", order, smoothing="1/2"), "ab"[: max(order, 1)]
    endings = itertools.product("abc", repeat=3)
    assert sum(models.likelihood(chain, [*opening, *ending]) for ending in endings) == 1


def test_the_fitted_chain_maximises_the_likelihood():
    text = "aababbbaabaaab"
    fitted, score = em.fit(text).to_dict(), models.log_likelihood(CHAIN, text)
    point = {p: fitted["a"]["b"], q: fitted["b"]["a"]}
    assert [score.diff(symbol).subs(point) for symbol in point] == [0, 0]
    assert float(models.log_likelihood(em.fit(text), text)) == pytest.approx(float(score.subs(point)))


def test_an_impossible_sequence():
    assert models.likelihood([[0, 1], [1, 0]], [0, 0]) == 0
    assert models.log_likelihood([[0, 1], [1, 0]], [0, 0]) == -sp.oo
    assert models.likelihood(em.fit("abab", 2), "abb") == 0


@pytest.mark.parametrize("order", [1, 2])
def test_an_unknown_observation_is_named(order):
    with pytest.raises(em.InputError, match='Unknown observation "x"'):
        models.likelihood(em.fit("abab", order), "abx")


@pytest.mark.parametrize("order", [0, 1])
def test_the_order_test_agrees_with_scipy(order):
    data = random.Random(1).choices(range(3), [1, 2, 3], k=600)
    grams = [tuple(data[k : k + order + 2]) for k in range(len(data) - order - 1)]
    tables = [
        [[grams.count((past, *middle, last)) for last in range(3)] for past in range(3)]
        for middle in itertools.product(range(3), repeat=order)
    ]
    parts = [stats.chi2_contingency(table, correction=False, lambda_="log-likelihood") for table in tables]
    statistic, freedom = sum(part.statistic for part in parts), sum(part.dof for part in parts)
    test = models.order_test(data, order)
    assert (float(test.statistic), test.degrees_of_freedom) == (pytest.approx(statistic), freedom)
    assert float(test.p_value) == pytest.approx(stats.chi2.sf(statistic, freedom))


def test_the_order_test_at_its_extremes():
    balanced = models.order_test("aabb" * 5 + "a")
    assert (balanced.statistic, balanced.p_value) == (0, 1)
    alternating = models.order_test("ab" * 5000 + "a")
    assert float(alternating.statistic) == pytest.approx(20000 * math.log(2))
    assert 0 < alternating.p_value < sp.Rational(1, 10**3000)
    with pytest.raises(em.UndefinedError, match="cannot tell order 1 from order 2"):
        models.order_test("abababab", 1)
