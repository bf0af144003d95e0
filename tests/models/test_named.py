import itertools
import math

import pytest
import sympy as sp
from sympy import Rational as R

import exactmarkov as em
from exactmarkov import models

a, b, p, r, lam, mu = sp.symbols("a b p r lambda mu")


def assert_proportional(values, weights):
    assert [sp.cancel(value - weight / sum(weights)) for value, weight in zip(values, weights, strict=True)] == [
        0
    ] * len(weights)


@pytest.mark.parametrize("continuous", [False, True])
def test_two_states(continuous):
    assert_proportional(em.stationary(models.two_state(continuous=continuous)), [b, a])


def test_gamblers_ruin():
    odds = (1 - p) / p
    assert sp.cancel(em.hitting_probability(models.gamblers_ruin(5), 5, 2) - (1 - odds**2) / (1 - odds**5)) == 0
    assert em.hitting_time(models.gamblers_ruin(10, "1/2"), {0, 10}) == [i * (10 - i) for i in range(11)]
    assert em.hitting_time(models.gamblers_ruin(10, "1/4", "1/4"), {0, 10}, 3) == 42


@pytest.mark.parametrize("options", [{}, {"lazy": "r"}, {"continuous": True}])
def test_ehrenfest_is_binomial(options):
    assert em.stationary(models.ehrenfest(6, **options)) == [R(math.comb(6, k), 64) for k in range(7)]


def test_birth_and_death_in_each_form():
    expected = em.MarkovChain("1/2, 1/2, 0; 1/4, 1/2, 1/4; 0, 1/2, 1/2")
    assert models.birth_death("(2-i)/4", "i/4", 2) == expected
    assert models.birth_death(lambda i: (2 - i) / 4, lambda i: i / 4, 2) == expected
    assert models.birth_death([0.5, 0.25], [0.25, 0.5]) == expected


def test_a_queue_has_erlangs_distribution():
    load = lam / mu
    assert_proportional(em.stationary(models.mmck(lam, mu, 2, 4)), [1, load, load**2 / 2, load**3 / 4, load**4 / 8])


def test_fixation_in_morans_model():
    assert sp.cancel(em.hitting_probability(models.moran(5, "r"), 5, 1) - (1 - 1 / r) / (1 - r**-5)) == 0


def test_neutral_wright_fisher_fixes_by_frequency():
    assert em.hitting_probability(models.wright_fisher(8), 8) == [R(i, 8) for i in range(9)]


@pytest.mark.parametrize("model", [models.moran, models.wright_fisher])
def test_mutation_balances_at_the_ratio_of_its_rates(model):
    pi = em.stationary(model(4, mutation=("1/10", "3/10")))
    assert sum(i * share for i, share in pi.items()) == 4 * R(3, 4)


def test_selection_in_wright_fisher():
    assert models.wright_fisher(2, "r").matrix[1, 2] == r**2 / (1 + r) ** 2


def test_the_coupon_collector():
    assert em.hitting_time(models.coupon_collector(6), 6, 0) == 6 * sp.harmonic(6)
    chances = [R(1, 2), R(1, 3), R(1, 6)]
    expected = sum(-((-1) ** k) / sum(some) for k in (1, 2, 3) for some in itertools.combinations(chances, k))
    assert em.hitting_time(models.coupon_collector(chances), (0, 1, 2), ()) == expected


@pytest.mark.parametrize(
    ("first", "second", "chance"), [("THH", "HHH", R(7, 8)), ("THH", "HHT", R(3, 4)), ("HHT", "HTH", R(2, 3))]
)
def test_penneys_game(first, second, chance):
    assert em.hitting_probability(models.patterns([first, second]), first, "start") == chance


def test_waiting_for_one_pattern():
    word = "ABRACADABRA"
    assert em.hitting_time(models.patterns(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"), word, "start") == 26**11 + 26**4 + 26
    assert em.hitting_time(models.patterns([(6, 6)], range(1, 7)), (6, 6), "start") == 42
    biased = em.hitting_time(models.patterns("HH", {"H": "p", "T": "1-p"}), "HH", "start")
    assert sp.cancel(biased - 1 / p - 1 / p**2) == 0


@pytest.mark.parametrize(
    "model",
    [
        models.gamblers_ruin,
        models.ehrenfest,
        models.coupon_collector,
        lambda size: models.moran(size, 2),
        lambda size: models.moran(size, 1, ("1/10", "1/5")),
        lambda size: models.mmck(lam, mu, 3, size),
        lambda size: models.birth_death("1/3", "1/2", size),
        lambda size: models.mmck(a, b, size, size),
    ],
)
def test_a_size_may_be_a_symbol(model):
    assert (model("N").subs(N=5).matrix - model(5).matrix).applyfunc(sp.cancel).is_zero_matrix


def test_with_a_server_for_everyone_the_queue_is_poisson():
    assert em.stationary(models.mmck(6, 2, "oo", "oo"))[4] == sp.exp(-3) * 3**4 / 24


def test_substitution_models():
    assert models.kimura(3, 5).matrix.eigenvals() == {0: 1, -4 * 5: 1, -2 * (3 + 5): 2}
    assert models.kimura(a, b).to_dict()["C"]["T"] == a
    assert models.jukes_cantor(a, continuous=False).matrix.eigenvals() == {1: 1, 1 - 4 * a: 3}


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (models.two_state, (2, 1), "a is 2"),
        (models.gamblers_ruin, (2.5,), "total is 2.5"),
        (models.gamblers_ruin, (4, 0.7, 0.7), "moves out of 1 add up to 7/5"),
        (models.ehrenfest, (10**9,), "too many states"),
        (models.birth_death, ([0.5], [0.5, 0.5]), "need 1 values each"),
        (models.birth_death, ("i", "0", 3), "up at 2 is 2"),
        (models.mmck, (1, -1, 1, 3), "service is -1"),
        (models.mmck, (1, 1, 3, 2), "capacity"),
        (models.mmck, (1, 1, "0", "oo"), "servers is 0"),
        (models.coupon_collector, ([0.5, 0.4],), "sums to 9/10"),
        (models.coupon_collector, ([0.01] * 100,), "too many states"),
        (models.patterns, ("HXT",), '"X", which is never drawn'),
        (models.patterns, (["HT", "HHT"],), "cannot come first"),
    ],
)
def test_bad_arguments_are_named(model, arguments, message):
    with pytest.raises(em.InputError, match=message):
        model(*arguments)


def test_a_queue_with_any_number_of_servers():
    # Erlang's C formula: with 3 servers and a load of 2, the queue is empty with probability 1/9.
    assert em.stationary(models.mmck(2, 1, "c", "oo"))[0].subs("c", 3).doit() == sp.Rational(1, 9)
    finite = models.mmck(2, 1, "c", "K")
    assert_proportional(em.stationary(finite.subs(c=2, K=3)), [1, 2, 2, 2])
    with pytest.raises(em.InputError):
        finite.subs(c=4, K=3)
