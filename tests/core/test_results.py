"""Labelled results: lookup, substitution and pickling."""

import pickle

import pytest
import sympy as sp

import exactmarkov as em
from tests.chains import ONEGIN, ONEGIN_VALUES

R = sp.Rational
LEAKY = em.MarkovChain("0, p, 1-p; q, 0, 1-q; 0, 0, 1", states=["a", "b", "end"])
CUBIC = em.MarkovChain("1-p, p, 0, 0; 0, 1/2, 1/2, 0; 0, 0, 1/3, 2/3; 1, 0, 0, 0")

# Each is a function of a chain, so that it can be called before or after a substitution.
RESULTS = {
    "stationary": (ONEGIN, em.stationary),
    "one of several": (LEAKY, lambda c: em.stationary_distributions(c)[0]),
    "limit": (LEAKY, lambda c: em.limiting(c, ["x", "1-x", 0])),
    "powers": (ONEGIN, lambda c: em.transition(c, "n")),
    "a row": (ONEGIN, lambda c: em.transition(c, "n")["C"]),
    "root sums": (CUBIC, lambda c: em.distribution(c, "n", 0)),
    "eigenvalues": (ONEGIN, em.eigenvalues),
    "named roots": (CUBIC, em.eigenvalues),
    "law of a sum": (ONEGIN, lambda c: em.distribution_of_sum(c, "V", 2)),
    "hitting": (LEAKY, lambda c: em.hitting_probability(c, "a", avoid="end")),
    "infinite means": (LEAKY, lambda c: em.hitting_time(c, "a")),
    "variances": (LEAKY, lambda c: em.hitting_time_variance(c, "end")),
    "rewards": (LEAKY, lambda c: em.expected_reward(c, ["c", 1, 0], transitions={("a", "b"): 2}, discount="g")),
    "returns": (ONEGIN, em.return_time),
    "absorption": (LEAKY, em.absorption),
    "a block": (LEAKY, lambda c: em.canonical_form(c).R),
    "N": (LEAKY, em.fundamental_matrix),
    "Z": (ONEGIN, em.fundamental_matrix),
    "group inverse": (LEAKY, em.group_inverse),
    "passage times": (ONEGIN, em.passage_times),
    "currents": (CUBIC, em.currents),
    "quasi-stationary": (LEAKY, em.quasi_stationary),
}
OTHERS = {
    "chain": lambda: em.MarkovChain("p, q; q, p", states=[(0, 1), "b"], assume=["p+q=1", "p<1/3"]),
    "rates": lambda: em.ContinuousChain("0, sqrt(2); exp(-beta), 0"),
    "lumped chain": lambda: em.lumped_chain("0 0 1; 0 0 1; 1 0 0", [{0, 1}, {2}]),
    "classes": lambda: em.classes(LEAKY),
    "closed classes as columns": lambda: em.absorption("0 1/2 0 1/2; 0 0 1 0; 0 1 0 0; 0 0 0 1"),
    "canonical form": lambda: em.canonical_form(LEAKY),
    "normal law": lambda: em.normal_approximation(ONEGIN, "V", "n"),
    "first passage": lambda: em.first_passage(ONEGIN, "C", "V"),
    "sensitivity": lambda: em.sensitivity(ONEGIN, "p0"),
    "digits": lambda: em.transition(CUBIC.subs(p="1/5"), 100, digits=40),
    "eigenvalues in digits": lambda: em.eigenvalues(CUBIC.subs(p="1/5"), digits=40),
    "a gap": lambda: em.spectral_gap(CUBIC),
    "a root sum": lambda: em.covariance(CUBIC.subs(p="1/5"), 0, "m"),
    "overview": lambda: em.analyze(ONEGIN),
}


def travelled(value):
    return pickle.loads(pickle.dumps(value))


@pytest.mark.parametrize("name", RESULTS)
def test_a_result_pickles_and_still_substitutes(name):
    chain, analysis = RESULTS[name]
    point = {symbol: R(1, 4 + 5 * k) for k, symbol in enumerate(chain.parameters)}
    result = analysis(chain)
    copy = travelled(result)
    assert (copy, copy.conditions) == (result, result.conditions)
    assert copy.subs(point) == analysis(chain.subs(point))


@pytest.mark.parametrize("name", OTHERS)
def test_everything_else_pickles(name):
    value = OTHERS[name]()
    copy = travelled(value)
    assert type(copy) is type(value)
    assert em.formula(copy) == em.formula(value)


@pytest.mark.parametrize(
    "question",
    [
        em.is_irreducible,
        em.is_aperiodic,
        em.is_ergodic,
        em.has_unique_stationary,
        em.is_absorbing,
        em.is_recurrent,
        em.is_reversible,
        lambda chain: em.is_lumpable(chain, [{"a", "b"}, {"end"}]),
    ],
)
def test_a_verdict_pickles_before_its_condition_is_known(question):
    verdict = question(LEAKY)
    copy = travelled(verdict)
    assert (copy.holds, copy.reason, copy.condition) == (verdict.holds, verdict.reason, verdict.condition)


def test_a_vector():
    pi = em.stationary(ONEGIN).subs(ONEGIN_VALUES)
    assert (pi.states, len(pi), sum(pi)) == (("V", "C"), 2, 1)
    assert pi.items() == [("V", R(663, 1535)), ("C", R(872, 1535))]
    assert pi.matrix == sp.Matrix([[663, 872]]) / 1535
    assert pi.conditions is sp.true
    with pytest.raises(em.InputError, match=r'Unknown state 0.*"V", "C"'):
        pi[0]


def test_a_matrix():
    table = em.transition(em.MarkovChain("1/4 3/4; 1 0", states=[1, 0]), 1)
    assert (table[1, 0], table[0, 1], table[1][1]) == (R(3, 4), 1, R(1, 4))
    assert [list(row) for row in table] == table.matrix.tolist() == [[R(1, 4), R(3, 4)], [1, 0]]
    assert table.to_pandas().loc[1, 0] == table.to_numpy()[0, 1] == 0.75


def test_a_result_serves_as_a_start_by_its_labels():
    pi = em.stationary(em.MarkovChain("1/4 3/4; 1 0", states=[1, 0]))
    assert list(em.distribution("0 1; 3/4 1/4", 5, pi)) == [R(3, 7), R(4, 7)]


def test_substitution_on_the_boundary_solves_again():
    assert list(em.hitting_time(ONEGIN, "C").subs(p1=1)) == [sp.oo, 0]
    assert em.transition(ONEGIN, "n").subs(p1=1, p0=0).matrix == sp.eye(2)
    with pytest.raises(em.UndefinedError, match="not unique"):
        em.stationary(ONEGIN).subs(p1=1, p0=0)


def test_substitution_step_by_step():
    law = em.distribution(ONEGIN, "n", ["x", "1-x"])
    assert law.subs(p0="1-p1").subs(x="1/4").subs(n=1).subs(p1="1/3")["V"] == R(7, 12)


def test_an_undecided_verdict_has_no_truth_value():
    verdict = em.is_lumpable(LEAKY, [{"a", "b"}, {"end"}])
    for use in bool, lambda v: not v, lambda v: v == True:  # noqa: E712
        with pytest.raises(em.UndecidedError, match="p = q"):
            use(verdict)


@pytest.mark.parametrize("name", [name for name, (chain, _) in RESULTS.items() if chain is LEAKY])
@pytest.mark.parametrize("values", [{"p": "1/4"}, {"q": "3/4"}], ids=["p", "q"])
def test_either_of_two_tied_parameters_may_be_given(name, values):
    analysis = RESULTS[name][1]
    tied = analysis(em.MarkovChain(LEAKY, assume="p+q=1"))
    assert tied.subs(values) == analysis(LEAKY.subs(p="1/4", q="3/4"))


def test_arguments_may_use_a_tied_parameter():
    chain = em.MarkovChain("p, q; 1, 0", assume="p+q=1")
    assert em.stationary_mean(chain, ["q", -1]) == 0
    for values in {"p": "1/4"}, {"q": "3/4"}:
        assert list(em.distribution(chain, 0, ["q", "p"]).subs(values)) == [R(3, 4), R(1, 4)]
