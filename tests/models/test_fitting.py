import itertools
import random
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational as R

import exactmarkov as em
from exactmarkov import models


def runs(sequences, length):
    return Counter(tuple(part[k : k + length]) for part in sequences for k in range(len(part) - length + 1))


@given(st.lists(st.lists(st.sampled_from([-1, 0, 7, "a", (1, 2)]), max_size=12), max_size=4), st.integers(0, 3))
def test_counts_are_those_of_a_sliding_window(sequences, order):
    sequences = [*sequences, [0, 7, 0, 7]]
    assert models.transition_counts(sequences, order) == runs(sequences, order + 1)


@pytest.mark.parametrize(("symbols", "order"), [(2, 7), (2, 70), (16, 1), (256, 1), (257, 2), (300, 9), (2000, 1)])
def test_counts_with_many_symbols_or_long_runs(symbols, order):
    draw = random.Random(symbols)
    parts = [[*range(symbols), *draw.choices(range(symbols), k=500)] for _ in range(2)]
    expected = runs(parts, order + 1)
    assert models.transition_counts(parts, order) == expected
    assert models.transition_counts(np.array(parts), order) == expected
    texts = ["".join(chr(0x1F300 + code) for code in part) for part in parts]
    assert models.transition_counts(texts, order, several=True) == runs(texts, order + 1)


@given(st.text("abc", min_size=4, max_size=40), st.integers(1, 3))
def test_a_ring_is_stationary_at_its_own_frequencies(text, order):
    frequencies = runs([text + text[: order - 1]], order)
    expected = {run if order > 1 else run[0]: R(count, len(text)) for run, count in frequencies.items()}
    assert em.stationary(em.fit(text, order, cyclic=True)) == expected


@pytest.mark.parametrize(
    "form", [str, list, tuple, iter, lambda s: np.array(list(s)), lambda s: pd.Series(list(s), dtype="category")]
)
def test_every_kind_of_sequence_gives_the_same_chain(form):
    chain = em.fit(form("baabab"))
    assert chain.to_dict() == {"b": {"a": 1}, "a": {"b": R(2, 3), "a": R(1, 3)}}
    assert list(map(type, chain.states)) == [str, str]


def test_numbers_ascend_unless_states_gives_the_order():
    assert em.fit([10, 2, 10, -1, 2]).states == (-1, 2, 10)
    assert em.fit([10, 2, 10], states=[10, 2]).states == (10, 2)
    assert em.fit([10, 2, 10], states={10, 2}).states == (2, 10)


def test_no_move_joins_two_sequences():
    assert em.fit([["a", "a"], ["b", "b"]]).matrix == sp.eye(2)


def test_a_higher_order_has_tuples_as_states():
    assert em.fit("aabaaab", 2).to_dict() == {
        ("a", "a"): {("a", "a"): R(1, 3), ("a", "b"): R(2, 3)},
        ("a", "b"): {("b", "a"): 1},
        ("b", "a"): {("a", "a"): 1},
    }


def test_order_zero_draws_independently():
    assert em.fit("aaab", 0).matrix == sp.Matrix([[3, 1], [3, 1]]) / 4


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("alpha", [1, R(1, 2), sp.Symbol("alpha")])
def test_smoothing_adds_to_every_count(order, alpha):
    text = "abbabaabb"
    counts, rows = runs([text], order + 1), em.fit(text, order, states="abc", smoothing=alpha).to_dict()
    for *past, last in itertools.product("abc", repeat=order + 1):
        total = sum(counts[*past, symbol] for symbol in "abc")
        entry = rows[past[0]][last] if order == 1 else rows[tuple(past)][past[1], last]
        assert sp.cancel(entry - (counts[*past, last] + alpha) / sp.S(total + 3 * alpha)) == 0


def test_a_state_seen_only_at_the_end_is_handled_openly():
    with pytest.raises(em.InputError, match=r'No move out of "d".*dead_ends="drop"'):
        em.fit("abacd")
    assert em.fit("abacd", dead_ends="absorbing").to_dict()["d"] == {"d": 1}
    assert em.fit("abacd", dead_ends="drop").to_dict() == {"a": {"b": 1}, "b": {"a": 1}}
    assert em.fit("abacd", cyclic=True).to_dict()["d"] == {"a": 1}


@pytest.mark.parametrize(
    ("sequence", "options", "message"),
    [
        ("", {}, "empty"),
        ([[], []], {}, "empty"),
        ("abx", {"states": ["a", "b"]}, 'Unknown observation "x"'),
        ([1.0, float("nan"), 1.0], {}, "Observation 1 is missing"),
        ([1, 1, None], {}, "Observation 2 is missing"),
        (pd.Series([1, pd.NA, 1], dtype=object), {}, "Observation 1 is missing"),
        (np.ma.array([1, 2, 1], mask=[0, 1, 0]), {}, "Observation 1 is missing"),
        ("ab", {"order": 10**9, "cyclic": True}, "No sequence has"),
        ("ab", {"order": -1}, "order is -1"),
        ("aba", {"smoothing": -1}, "smoothing is -1"),
        ("abc", {"dead_ends": "drop"}, "leaves none"),
        ("ab" * 30, {"order": 40, "smoothing": 1}, "too many states"),
        ({"a", "b"}, {}, "is a set"),
        (["a", ["b"]], {}, "hashable"),
    ],
)
def test_bad_data_is_named(sequence, options, message):
    with pytest.raises(em.InputError, match=message):
        em.fit(sequence, **options)


@pytest.mark.parametrize(
    "counts",
    [
        [[1, 3], [2, 0]],
        "1 3; 2 0",
        np.array([[1.0, 3.0], [2.0, 0.0]]),
        {"V": {"V": 1, "C": 3}, "C": {"V": 2}},
        {("V", "C"): 3, ("C", "V"): 2, ("V", "V"): 1},
        Counter({"CV": 2, "VV": 1, "VC": 3}),
        pd.Series({("V", "C"): 3, ("C", "V"): 2, ("V", "V"): 1}),
        pd.crosstab(pd.Series(list("VVVVCC")), pd.Series(list("VCCCVV"))),
    ],
)
def test_counts_in_any_form(counts):
    assert em.from_counts(counts, ["V", "C"]) == em.MarkovChain("1/4, 3/4; 1, 0", ["V", "C"])


def test_a_cross_tabulation_may_lack_a_row():
    table = pd.crosstab(pd.Series(list("aab")), pd.Series(list("abc")))
    with pytest.raises(em.InputError, match='No move out of "c"'):
        em.from_counts(table)
    assert em.from_counts(table, dead_ends="absorbing").to_dict()["b"] == {"c": 1}


def test_counts_and_durations_give_rates():
    chain = em.from_counts([[0, 6], [5, 0]], durations=[4, "T"])
    assert chain.continuous
    assert (chain.matrix[0, 1], chain.matrix[1, 0]) == (R(3, 2), 5 / sp.Symbol("T"))


def test_bad_counts_are_named():
    with pytest.raises(em.InputError, match=r"count of \(0, 1\) is -2"):
        em.from_counts([[1, -2], [1, 0]])
    with pytest.raises(em.InputError, match="runs of one length"):
        em.from_counts({"VV": 1, "VVC": 2})
    with pytest.raises(em.InputError, match="gives it no time"):
        em.from_counts([[0, 1], [1, 0]], durations=[1, 0])
