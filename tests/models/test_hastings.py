import networkx as nx
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational as R

import exactmarkov as em
from exactmarkov import models

beta, w = sp.symbols("beta w")


def assert_stationary(chain, weights):
    assert em.is_reversible(chain)
    assert [
        sp.cancel(sp.expand(share * sum(weights) / weight)) for share, weight in zip(em.stationary(chain), weights)
    ] == [1] * len(weights)


@given(st.lists(st.integers(1, 9), min_size=3, max_size=3), st.lists(st.integers(1, 5), min_size=9, max_size=9))
def test_the_entries_are_those_of_the_definition(weights, cells):
    proposal = em.from_counts([cells[:3], cells[3:6], cells[6:]])
    chain, q = models.metropolis(weights, proposal), proposal.matrix
    for i, j in (0, 1), (1, 0), (1, 2), (2, 0):
        assert chain.matrix[i, j] == q[i, j] * min(1, weights[j] * q[j, i] / (weights[i] * q[i, j]))
    assert_stationary(chain, weights)


def test_boltzmann_weights_as_text():
    weights = ["exp(-beta*E1)", "exp(-beta*E2)", "exp(-beta*E3)"]
    chain = models.metropolis(weights, assume="beta > 0, E1 < E2 < E3")
    assert_stationary(chain, [sp.exp(-beta * energy) for energy in sp.symbols("E1:4")])


@pytest.mark.parametrize(
    "options",
    [
        {"assume": "beta > 0"},
        {"assume": "beta < 0"},
        {"acceptance": "barker"},
        {"assume": "beta > 1", "proposal": nx.path_graph(3)},
        {"assume": "beta > 0", "proposal": lambda i: {i - 1: 0.5, i + 1: 0.5}},
    ],
)
def test_energies_give_the_boltzmann_distribution(options):
    assert_stationary(models.metropolis(energies=[0, 1, 3], **options), [1, sp.exp(-beta), sp.exp(-3 * beta)])


def test_a_minimum_that_depends_on_the_parameters_asks_for_an_assumption():
    with pytest.raises(em.UndecidedError, match=r'min\(1, exp\(-beta\)\).*assume="beta > 0"'):
        models.metropolis(energies=[0, 1])
    with pytest.raises(em.UndecidedError, match="from 1 to 2"):
        models.metropolis(energies=[0, 1, 3], proposal=nx.path_graph(3), assume="beta > 0")


def test_the_assumption_stays_with_the_chain():
    chain = models.metropolis([1, w], assume="w < 1")
    assert chain.matrix == sp.Matrix([[1 - w, w], [1, 0]])
    with pytest.raises(em.InputError, match="cannot hold"):
        chain.subs(w=2)


def test_typed_assumptions_speak_of_the_symbols_given():
    real = sp.Symbol("beta", real=True)
    assert models.metropolis([1, sp.exp(-real)], [[0, 1], [1, 0]], assume="beta > 0").matrix[0, 1] == sp.exp(-real)


def test_weights_are_matched_by_label_and_may_be_zero():
    chain = models.metropolis({"c": 3, "b": 1, "a": 0}, nx.cycle_graph("abc"))
    assert em.stationary(chain) == {"a": 0, "b": R(1, 4), "c": R(3, 4)}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either weights or energies"),
        ({"weights": [1, -1]}, "weight of 1 is -1"),
        ({"weights": [0, 0]}, "Every weight is 0"),
        ({"weights": [1, 2], "proposal": "1, 1; 1, 0"}, "proposal: Row 0 sums to 2"),
        ({"weights": {"a": 1}, "proposal": nx.path_graph("ab")}, '"b"'),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(em.InputError, match=message):
        models.metropolis(**options)
