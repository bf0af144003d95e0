"""Building chains: the rule for floats, exact zeros, domains, substitution, and bad input."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given

import exactmarkov as em
from tests.chains import ONEGIN, fractions, parametric_samples, random_point, randoms, samples

R = sp.Rational
p, q, beta = sp.symbols("p q beta")


def first_row(row, kind=em.MarkovChain, **options):
    others = [[int(j == i and not kind.continuous) for j in range(len(row))] for i in range(1, len(row))]
    return list(kind([row, *others], **options).matrix.row(0))


@pytest.mark.parametrize(
    "row, meant",
    [
        ([0.4, 0.6], "2/5 3/5"),
        ([0.6, 0.3, 0.1], "3/5 3/10 1/10"),
        ([1 / 3, 2 / 3], "1/3 2/3"),
        ([0.1666666666666667, 0.8333333333333334], "1/6 5/6"),
        (["0.333333333333333"] * 3, "1/3 1/3 1/3"),
        ([0.9, 1 - 0.9], "9/10 1/10"),
        ([0.9999, 1 - 0.9999], "9999/10000 1/10000"),
        ([0.7, 0.3, 1 - 0.7 - 0.3], "7/10 3/10 0"),
        ([0.9, 0.1, 1 - 0.9 - 0.1], "9/10 1/10 0"),
        ([1e-17, "1 - 1e-17"], "1e-17 0.99999999999999999"),
        (np.array([0.1, 0.2, 0.7], np.float32), "1/10 1/5 7/10"),
        (["25%", r"\frac{1}{4}", "5e-1"], "1/4 1/4 1/2"),
    ],
    ids=str,
)
def test_a_float_is_the_number_that_was_meant(row, meant):
    assert first_row(row) == list(map(R, meant.split()))


@given(randoms)
def test_counts_divided_in_floats_come_back_exactly(rng):
    counts = [rng.randint(1, 2000) for _ in range(rng.randint(2, 8))]
    assert first_row([count / sum(counts) for count in counts]) == [R(count, sum(counts)) for count in counts]


def test_rates_in_floats():
    assert first_row([-(0.1 + 0.7), 0.1, 0.7], em.ContinuousChain) == [R(-4, 5), R(1, 10), R(7, 10)]
    assert first_row([0, 1e-17], em.ContinuousChain) == [R(-1, 10**17), R(1, 10**17)]


def test_full_precision_floats_are_rescaled_with_a_warning():
    row = [math.exp(-1), 1 / math.pi, 1 - math.exp(-1) - 1 / math.pi]
    with pytest.warns(em.RoundingWarning, match="Row 0"):
        exact = first_row(row)
    assert sum(exact) == 1
    assert list(map(float, exact)) == pytest.approx(row, rel=1e-15)


@pytest.mark.parametrize(
    "zero",
    [
        "1-(1-p)^2-2p(1-p)-p^2",
        "(1+sqrt(2))^2 - 3 - sqrt(8)",
        "sqrt(3+2sqrt(2)) - 1 - sqrt(2)",
        "exp(-beta)(1+exp(beta)) - 1 - exp(-beta)",
        "sin(p)^2 + cos(p)^2 - 1",
        "log(6) - log(2) - log(3)",
        "1/(1+p) + p/(1+p) - 1",
    ],
)
def test_a_disguised_zero_is_no_edge(zero):
    chain = em.MarkovChain([[f"1 - ({zero})", zero], [1, 0]])
    assert not em.is_irreducible(chain)
    assert list(em.stationary(chain)) == [1, 0]


def test_a_near_zero_is_an_edge():
    tiny = "sqrt(10^100 + 1) - 10^50"
    assert em.is_irreducible([[f"1 - ({tiny})", tiny], [1, 0]])


def test_columns_and_normalisation():
    chain = em.MarkovChain("1/4 3/4; 1 0")
    assert em.MarkovChain("1/4 1; 3/4 0", columns=True) == chain
    assert em.MarkovChain("2 6; 5 0", normalize="rows") == chain
    assert em.MarkovChain("2 5; 6 0", columns=True, normalize="rows") == chain
    assert em.MarkovChain("0 3/4; 1 0", normalize="diagonal") == chain
    assert em.MarkovChain("p, q; 1, 0", normalize="rows") == em.MarkovChain("p/(p+q), q/(p+q); 1, 0")
    assert em.ContinuousChain("0 2; 3 0", columns=True).matrix == sp.Matrix([[-3, 3], [2, -2]])


def test_the_domain_is_where_every_entry_is_positive():
    chain = em.MarkovChain("1-p-q, p, q; 2p, 1-2p, 0; 0, 0, 1", assume="q>1/10")
    assert chain.parameters == (p, q)
    for a, b in ((R(i, 10), R(j, 10)) for i in range(-1, 7) for j in range(11)):
        assert bool(chain.domain.subs({p: a, q: b})) == (0 < a < R(1, 2) and R(1, 10) < b < 1 - a)
    assert em.MarkovChain("1-exp(-beta), exp(-beta); 1, 0").domain == (beta > 0)
    assert em.MarkovChain([[1]]).domain is sp.true


def test_an_equation_ties_parameters():
    chain = em.MarkovChain("p, q; 1, 0", assume="p+q=1")
    expected = [R(3, 5), R(2, 5)]
    assert list(em.stationary(chain).subs(p="1/3")) == list(em.stationary(chain.subs(q="2/3"))) == expected
    with pytest.raises(em.InputError, match="cannot hold"):
        chain.subs(p="1/3", q="1/3")


def test_names_mean_the_symbols_of_the_chain():
    own = sp.Symbol("p", positive=True)
    chain = em.MarkovChain([[own, "1-p"], [1, 0]])
    assert chain.parameters == (own,)
    assert chain.subs(p="1/2") == chain.subs({own: 0.5}) == em.MarkovChain("1/2 1/2; 1 0")
    assert em.MarkovChain("p_0, 1-p₀; p0, 1-p0").parameters == (sp.Symbol("p0"),)
    assert list(map(str, em.ContinuousChain("0, E+I+N; pi+S+gamma, 0").parameters)) == [*"EINS", "gamma", "pi"]


@given(parametric_samples(4), randoms)
def test_substitution_gives_a_chain_with_its_own_graph(sample, rng):
    point = random_point(rng, sample, boundary=True)
    substituted, direct = sample.chain.subs(point), sample.at(point)
    assert fractions(substituted.matrix.tolist()) == direct.rows
    assert substituted.parameters == ()
    assert em.classes(substituted) == em.classes(direct.chain)


def test_substitution_is_simultaneous():
    assert ONEGIN.subs(p0="p1", p1="p0") == em.MarkovChain("p0, 1-p0; p1, 1-p1", states=["V", "C"])


@given(samples(5))
def test_a_chain_is_a_value(sample):
    chain = sample.chain
    copy = type(chain)(chain.to_dict(), chain.states)
    assert (copy, hash(copy)) == (chain, hash(chain))
    assert chain != type(chain)(sample.rows, [str(state) for state in sample.states])
    assert isinstance(chain.matrix, sp.ImmutableMatrix)


def test_a_chain_does_not_change_with_its_input():
    rows = [[Fraction(1, 2), Fraction(1, 2)], [1, 0]]
    chain = em.MarkovChain(rows)
    rows[0][:] = chain.to_dict()[0][0] = 1, 0
    assert list(em.stationary(chain)) == [R(2, 3), R(1, 3)]


def test_a_value_that_is_a_state_means_that_state():
    chain = em.MarkovChain("0 1; 1 0", states=[(0, 1), (1, 0)])
    assert list(em.distribution(chain, 0, (0, 1))) == [1, 0]
    assert list(em.distribution(chain, 0, [0, 1])) == [0, 1]
    assert em.hitting_time(chain, (1, 0), (0, 1)) == 1
    assert em.transition(chain, 1)[(0, 1), (1, 0)] == 1


def test_states_with_labels_that_look_false():
    chain = em.MarkovChain("0 1 0; 0 0 1; 1 0 0", states=["", 0, ()])
    assert [em.hitting_time(chain, "", start) for start in chain.states] == [0, 2, 1]
    assert em.hitting_probability(chain, (), "", avoid=0) == 0


@pytest.mark.parametrize(
    "matrix, options, message",
    [
        ("1 0 0; 0 1 0", {}, "2 row.*3 column.*square"),
        ([[1, 0], [1]], {}, "Row 1 has 1.*Give"),
        ([], {}, "empty.*Give"),
        ("", {}, "empty.*Give"),
        (None, {}, "not a matrix"),
        ("1 0; 1.5 -0.5", {"states": ["a", "b"]}, 'Row "b", column "b" is -1/2.*negative.*correct'),
        ("1, 0; sqrt(2), 1-sqrt(2)", {}, "Row 1, column 1.*negative"),
        ("-1 -1; 1 1", {"normalize": "rows"}, "Row 0, column 0.*negative"),
        ("1 1; 0 0", {"normalize": "rows"}, "Row 1 sums to 0.*absorbing"),
        ("0 2; 1 0", {"normalize": "diagonal"}, "Row 0.*negative"),
        ([[1, 0], [math.nan, 1]], {}, "Row 1, column 0.*finite.*Give"),
        ([[1, 0], [0, math.inf]], {}, "Row 1, column 1.*finite"),
        ([[1, 0], [1j, 1 - 1j]], {}, "Row 1, column 0.*real"),
        ("1 0; 0.4999 0.5", {"states": ["Sun", "Snow"]}, 'Row "Snow" sums to 9999/10000, not 1.*normalize="rows"'),
        ([[1, 0], [0.5, 0.5 + 1e-12]], {}, "Row 1 sums to"),
        ("1, 0; 1/2, 1/2 + 1e-300", {}, "Row 1 sums to"),
        ("1/2 1/4; 1/2 3/4", {}, "Row 0 sums to 3/4.*columns=True"),
        ("1/2 1/2; 1/4 3/4", {"columns": True}, "Column 0.*leave out columns=True"),
        ("1, 0; p, q", {}, 'Row 1 sums to p \\+ q.*assume="p \\+ q = 1"'),
        ("1 0; 0 1", {"states": ["a", "a"]}, '"a" is listed twice.*Give'),
        ("1 0; 0 1", {"states": ["a"]}, "for 2 rows"),
        ("1 0; 0 1", {"states": [[0], [1]]}, "hashable"),
        ("1 0; 0 1", {"normalize": "columns"}, "normalize must be"),
        ("p, 1-p; p-1, 2-p", {}, "No parameter values.*Row 0, column 1.*Row 1, column 0"),
        ("1+p^2, -p^2; 0, 1", {}, "No parameter values.*Row 0, column 1"),
        ("p, 1-p; 0, 1", {"assume": "p>2"}, "No parameter values.*assume="),
        ("p, 1-p; 0, 1", {"assume": ["p>1/2", "p<1/3"]}, "contradict"),
        ([[1, 0], ["1/0", 1]], {}, "Row 1, column 0.*divides by zero"),
        ([[1, 0], ["1/2p", "1-1/2p"]], {}, "Row 1, column 0"),
        ([[1, 0], ["what?", 1]], {}, "Row 1, column 0.*not mathematics"),
    ],
)
def test_bad_matrices_name_the_place_and_the_remedy(matrix, options, message):
    with pytest.raises(em.InputError, match=message):
        em.MarkovChain(matrix, **options)


@pytest.mark.parametrize(
    "rates, message",
    [
        ("-1 2; 1 -1", "Row 0 sums to 1, not 0"),
        ("0 1; -2 0", "Row 1, column 0.*negative"),
        ("-1 2; 1 -2", "columns=True"),
    ],
)
def test_bad_rates(rates, message):
    with pytest.raises(em.InputError, match=message):
        em.ContinuousChain(rates)


@pytest.mark.parametrize(
    "start, message",
    [
        ("X", 'Unknown start state "X".*"V", "C"'),
        (0, "Unknown start state 0"),
        ({"X": 1}, '"X"'),
        ([0.5, 0.6], "sums to 11/10"),
        ([2, -1], "negative"),
        ([1.5, -0.5], "negative"),
        ([1], "for 2 states"),
        ({"V", "C"}, "is a set"),
    ],
    ids=range(8),
)
def test_bad_starts(start, message):
    with pytest.raises(em.InputError, match=message):
        em.distribution(ONEGIN, 1, start)


@pytest.mark.parametrize("values, message", [({"p2": 0}, 'no parameter "p2".*p0, p1'), ({"p0": 2}, "negative")])
def test_bad_substitutions(values, message):
    with pytest.raises(em.InputError, match=message):
        ONEGIN.subs(values)


def test_text_is_never_run(tmp_path):
    trace = tmp_path / "trace"
    code = f"__import__('pathlib').Path({str(trace)!r}).touch()"
    for call in (
        lambda: em.MarkovChain([[code]]),
        lambda: em.MarkovChain([[1]], assume=code),
        lambda: ONEGIN.subs(p0=code),
        lambda: em.transition(ONEGIN, code),
        lambda: em.distribution(ONEGIN, 1, [code, 0]),
        lambda: em.mean_of_sum(ONEGIN, [code, 0], 1),
        lambda: em.probability(ONEGIN, {code: "V"}),
        lambda: em.evaluate(code),
    ):
        with pytest.raises(em.InputError):
            call()
    assert not trace.exists()


def test_a_value_for_one_tied_parameter_fixes_the_other():
    chain = em.MarkovChain("p, q; q, p", assume="p+q=1").subs(p="1/3")
    assert (chain.matrix, chain.parameters) == (sp.Matrix([[1, 2], [2, 1]]) / 3, ())


def test_the_domain_leaves_out_poles_and_roots_of_negatives():
    for rate, outside in ("1/p^2", 0), ("1 + sqrt(p)", -1):
        domain = em.ContinuousChain([[0, rate], [1, 0]]).domain
        assert domain.subs(p, 2)
        assert not domain.subs(p, outside)
    with pytest.raises(em.InputError, match="divides by zero"):
        em.MarkovChain("1/p, 1-1/p; 0, 1").subs(p=0)
