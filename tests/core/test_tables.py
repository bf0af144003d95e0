"""The forms of a matrix in memory."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sympy as sp

import exactmarkov as em

R = sp.Rational
ROWS = [[R(1, 10), R(9, 10)], [1, 0]]
FLOATS = [[0.1, 0.9], [1.0, 0.0]]


@pytest.mark.parametrize(
    "matrix",
    [
        FLOATS,
        ((Fraction(1, 10), Decimal("0.9")), ("1", np.int64(0))),
        [np.array(row) for row in FLOATS],
        np.array(FLOATS),
        np.array(FLOATS, dtype="float32"),
        np.array([["1/10", "90%"], ["1", "0"]]),
        np.array(ROWS, dtype=object),
        sp.Matrix(ROWS),
        sp.ImmutableSparseMatrix(FLOATS),
        scipy.sparse.csc_matrix(FLOATS),
        scipy.sparse.dok_array(np.array(FLOATS, dtype="float32")),
        scipy.sparse.coo_array(([0.1, 0.5, 0.4, 1, 0], ([0, 0, 0, 1, 1], [0, 1, 1, 0, 1]))),
        pd.DataFrame(FLOATS),
        pd.DataFrame(FLOATS, dtype="float32")[[1, 0]],
        {0: {1: 0.9, 0: 0.1}, 1: {0: 1}},
    ],
    ids=lambda matrix: type(matrix).__name__,
)
def test_unlabelled(matrix):
    chain = em.MarkovChain(matrix)
    assert (chain.states, chain.matrix.tolist(), chain.to_dict()[1]) == ((0, 1), ROWS, {0: 1})


@pytest.mark.parametrize(
    "matrix",
    [
        {"a": {"b": 0.9, "a": 0.1}, "b": {"a": 1}},
        pd.DataFrame([[0.9, 0.1], [0, 1]], index=["a", "b"], columns=["b", "a"]),
        pd.DataFrame(FLOATS, columns=["a", "b"]),
        pd.DataFrame({"state": ["a", "b"], "b": [0.9, 0], "a": [0.1, 1]}).set_index("state"),
        "   b   a\na 0.9 0.1\nb 0 1",
    ],
)
def test_labelled_input_is_matched_by_label(matrix):
    assert em.MarkovChain(matrix) == em.MarkovChain(ROWS, ["a", "b"])
    assert em.MarkovChain(matrix, ["b", "a"]).matrix.tolist() == [[0, 1], [R(9, 10), R(1, 10)]]
    with pytest.raises(em.InputError, match="matched by label"):
        em.MarkovChain(matrix, ["a", "c"])


def test_states_name_positions_only_where_there_are_no_labels():
    assert em.MarkovChain(FLOATS, [1, 0]).to_dict()[0] == {1: 1}
    assert em.MarkovChain(pd.DataFrame(FLOATS), np.array(["a", "b"])) == em.MarkovChain(ROWS, ["a", "b"])


def test_a_frame_with_a_column_and_no_row():
    frame = pd.DataFrame([[1, 3]], index=["A"], columns=["A", "D"])
    assert em.MarkovChain(frame, normalize="rows").to_dict() == {"A": {"A": R(1, 4), "D": R(3, 4)}, "D": {"D": 1}}
    assert em.ContinuousChain(frame * [0, 1]).matrix.tolist() == [[-3, 3], [0, 0]]


def test_a_generator_may_lack_its_diagonal():
    for rates in {0: {1: 2}}, [[0, 2], [0, 0]], [[-2, 2], [0, 0]], scipy.sparse.csr_array([[0, 2], [0, 0]]):
        assert em.ContinuousChain(rates).matrix.tolist() == [[-2, 2], [0, 0]]


@pytest.mark.parametrize(
    ("matrix", "states", "message"),
    [
        ([], None, "empty"),
        ("", None, "empty"),
        ({}, None, "empty"),
        (pd.DataFrame(), None, "empty"),
        (3, None, "not a matrix"),
        ([1, 0], None, "not a list of entries"),
        ([[1, 0]], None, "square"),
        (scipy.sparse.csr_array((2, 3)), None, "square"),
        ([[1, 0], [1]], None, "Row 1 has 1 entries"),
        ([[1, None], [1, 0]], None, "Row 0, column 1"),
        (np.array([[1, np.nan], [1, 0]]), None, "not a finite number"),
        ({"a": [1]}, None, "must be a mapping"),
        (FLOATS, ["a"], "1 states for 2 rows"),
        (FLOATS, ["a", "a"], "twice"),
        (FLOATS, {"a", "b"}, "in order"),
        (pd.DataFrame(FLOATS, index=["a", "x"], columns=["a", "b"]), None, '"x" is only a row.*"b" is only a column'),
        (pd.DataFrame(FLOATS, index=["a", "a"], columns=["a", "b"]), None, "twice"),
    ],
)
def test_refused(matrix, states, message):
    with pytest.raises(em.InputError, match=message):
        em.MarkovChain(matrix, states)
