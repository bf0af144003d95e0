"""Classes, periods, verdicts, and their exact conditions."""

from itertools import pairwise, product
from math import prod

import pytest
import sympy as sp
from hypothesis import given, settings

import exactmarkov as em
from tests import oracles
from tests.chains import ONEGIN, Sample, fractions, parametric_samples, random_start, randoms, samples

R = sp.Rational
p, q, p0, p1 = sp.symbols("p q p0 p1")
GRID = [R(0), R(1, 3), R(1, 2), R(1)]
RING = "0, p, 1-p; 1-p, 0, p; p, 1-p, 0"

DEFINITIONS = {
    em.is_irreducible: lambda s: len(oracles.classes(s)) == 1,
    em.is_aperiodic: lambda s: all(period in (1, None) for *_, period in oracles.classes(s)),
    em.is_ergodic: lambda s: [period for *_, period in oracles.classes(s)] == [1],
    em.has_unique_stationary: lambda s: len(oracles.closed_classes(s)) == 1,
    em.is_absorbing: lambda s: all(len(members) == 1 for members in oracles.closed_classes(s)),
    em.is_recurrent: lambda s: not oracles.transient_states(s),
    em.is_reversible: oracles.is_reversible,
}


@settings(max_examples=60)
@given(samples(8))
def test_classes_and_verdicts_follow_their_definitions(sample):
    chain = sample.chain
    expected = [(tuple(sample.states[i] for i in members), *rest) for members, *rest in oracles.classes(sample)]
    assert [(c.states, c.closed, c.period) for c in em.classes(chain)] == expected
    for states, _, period in expected:
        assert period is None or em.period(chain, states[-1]) == period
    for question, definition in DEFINITIONS.items():
        verdict = question(chain)
        assert bool(verdict) == definition(sample), question.__name__
        assert verdict.condition is sp.S(definition(sample))


@pytest.mark.parametrize("question", DEFINITIONS, ids=lambda question: question.__name__)
@settings(max_examples=15)
@given(sample=parametric_samples(4))
def test_a_condition_is_the_verdict_on_the_substituted_chain(question, sample):
    verdict = question(sample.chain)
    for values in product(GRID, repeat=len(sample.symbols)):
        point = dict(zip(sample.symbols, values))
        expected = DEFINITIONS[question](sample.at(point))
        assert bool(verdict.condition.subs(point)) == expected, point
        if verdict.holds is not None and not {0, 1} & set(values):
            assert bool(verdict) == expected, point


def test_the_conditions_of_the_two_state_chain():
    unique, ergodic = em.has_unique_stationary(ONEGIN), em.is_ergodic(ONEGIN)
    assert unique
    assert ergodic
    for a, b in product(GRID, repeat=2):
        assert bool(unique.condition.subs({p0: a, p1: b})) == (not (a == 0 and b == 1))
        assert bool(ergodic.condition.subs({p0: a, p1: b})) == (a > 0 and b < 1 and not (a == 1 and b == 0))
    assert len(unique.condition.atoms(sp.Rel)) == 2
    assert len(ergodic.condition.atoms(sp.Rel)) == 4


def test_an_entry_may_vanish_between_parts_of_the_domain():
    condition = em.is_irreducible("1-(2p-1)^2, (2p-1)^2; 1/2, 1/2").condition
    assert [bool(condition.subs(p, value)) for value in GRID] == [True, True, False, True]


def test_assumptions_narrow_the_boundary():
    assert em.is_irreducible(em.MarkovChain("1-p, p; 1, 0", assume="p>1/4")).condition is sp.true
    assert em.is_reversible(em.MarkovChain(RING, assume="p=1/2"))
    assert not em.is_reversible(em.MarkovChain(RING, assume="p>1/2"))


def test_the_ring_is_reversible_exactly_when_it_is_fair():
    verdict = em.is_reversible(RING)
    assert verdict.condition == sp.Eq(p, R(1, 2))
    with pytest.raises(em.UndecidedError, match="exactly when p = 1/2"):
        bool(verdict)


@given(samples(6))
def test_the_witness_against_reversibility_is_an_unbalanced_cycle(sample):
    if not (verdict := em.is_reversible(sample.chain)):
        cycle = [sample.states.index(state) for state in (*verdict.witness, verdict.witness[0])]
        there, back = (prod(sample.rows[i][j] for i, j in pairwise(path)) for path in (cycle, cycle[::-1]))
        assert there != back
        assert not set(cycle) & set(oracles.transient_states(sample))
    else:
        assert verdict.witness is None


@given(samples(6), randoms)
def test_currents(sample, rng):
    start, rows, states = random_start(rng, sample.size), sample.rows, range(sample.size)
    pi = oracles.forward(start, oracles.long_run(sample))
    expected = [[pi[i] * rows[i][j] - pi[j] * rows[j][i] for j in states] for i in states]
    assert fractions(em.currents(sample.chain, start)) == expected


def two_loops(first, second):
    """Loops of these lengths through one hub."""
    moves = {"hub": {(first, 1): "1/2", (second, 1): "1/2"}}
    for length in first, second:
        moves |= {(length, k): {(length, k + 1) if k + 1 < length else "hub": 1} for k in range(1, length)}
    return moves


@pytest.mark.parametrize("first, second, period", [(2, 5, 1), (4, 6, 2), (6, 9, 3), (35, 36, 1)])
def test_the_period_is_the_divisor_of_the_loop_lengths(first, second, period):
    assert em.period(two_loops(first, second)) == period
    assert bool(em.is_ergodic(two_loops(first, second))) == (period == 1)


def test_no_period_is_picked_among_several():
    chain = em.MarkovChain("0 1 0 0; 1 0 0 0; 0 0 1 0; 1/2 0 1/2 0", states=["a", "b", "c", "d"])
    with pytest.raises(em.UndefinedError, match="state="):
        em.period(chain)
    with pytest.raises(em.UndefinedError, match='"d"'):
        em.period(chain, "d")


def test_a_cycle_with_the_smallest_leak_is_transient():
    leaky = [[0, 1, 0], ["1-1e-300", 0, "1e-300"], [0, 0, 1]]
    assert [(c.states, c.closed) for c in em.classes(leaky)] == [((0, 1), False), ((2,), True)]
    assert list(em.return_time(leaky)) == [sp.oo, sp.oo, 1]


def test_a_path_longer_than_the_recursion_limit():
    size = 3000
    ring = em.MarkovChain({i: {(i + 1) % size: 1} for i in range(size)})
    assert em.is_irreducible(ring)
    assert em.period(ring) == size


def test_reasons_name_a_witness():
    chain = em.MarkovChain("0 1 0; 1 0 0; 1/2 0 1/2", states=["a", "b", "c"])
    assert '"a" does not lead to "c"' in em.is_irreducible(chain).reason
    assert '"a" has period 2' in em.is_aperiodic(chain).reason
    assert "irreducible and aperiodic" in em.is_ergodic(chain).reason
    assert '{"a", "b"}' in em.has_unique_stationary(chain).reason
    assert '{"a", "b"}' in em.is_absorbing(chain).reason


def tangled_sample(rng):
    """Rows whose entries bound the parameters together, so the boundary is not that of a square."""
    r, size = sp.Symbol("r"), rng.randint(2, 4)
    choices = [[1], [p, 1 - p], [2 * q, 1 - 2 * q], [p, q, 1 - p - q], [p - r, r, 1 - p], [p * q, 1 - p * q]]
    choices += [[p / (p + r), r / (p + r)], [(p - q) ** 2, 1 - (p - q) ** 2]]
    rows = [rng.choice([row for row in choices if len(row) <= size]) for _ in range(size)]
    return Sample([rng.sample([*row, *[0] * (size - len(row))], size) for row in rows], list(range(size)))


@settings(max_examples=8)
@given(randoms.map(tangled_sample))
def test_conditions_on_a_tangled_boundary(sample):
    conditions = {question: question(sample.chain).condition for question in DEFINITIONS}
    for values in product([R(0), R(1, 2), R(1)], repeat=len(sample.symbols)):
        point = dict(zip(sample.symbols, values))
        if all(entry.is_nonnegative and entry.is_finite for entry in sp.Matrix(sample.rows).xreplace(point)):
            numeric = sample.at(point)
            for question, condition in conditions.items():
                assert bool(condition.xreplace(point)) == DEFINITIONS[question](numeric), (sample, question, point)


@pytest.mark.parametrize("question", [em.is_aperiodic, em.is_reversible])
def test_a_condition_past_the_limit_is_undecided_but_the_verdict_stands(question):
    rates = "0, p, q, 1-p-q; 1/3, 0, 1/3, 1/3; 1/2, 1/4, 0, 1/4; r, s, 1-r-s, 0"
    with em.raised_limits(cases=1):
        verdict = question(rates)
        with pytest.raises(em.UndecidedError, match="cases="):
            _ = verdict.condition
        assert verdict.reason in " ".join(str(verdict).split())
