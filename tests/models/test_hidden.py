import itertools
import math
import pickle
import random
from collections import Counter

import pandas as pd
import pytest
import sympy as sp
from sympy import Rational as R

import exactmarkov as em
from exactmarkov import models
from exactmarkov.models import HiddenMarkovModel

e, p = sp.symbols("e p")
CHANNEL = HiddenMarkovModel("1-p, p; p, 1-p", "1-e, e; e, 1-e", ["1/2", "1/2"])


def paths(model, seen):
    """The joint probability of each hidden path and the observations."""
    moves, emissions = model.chain.to_dict(), model.emissions
    return {
        path: model.start.get(path[0], 0)
        * math.prod(moves[a].get(b, 0) for a, b in itertools.pairwise(path))
        * math.prod(emissions[state].get(y, sp.S.Zero) for state, y in zip(path, seen))
        for path in itertools.product(model.chain.states, repeat=len(seen))
    }


def posterior(joint, time, state):
    return sum(weight for path, weight in joint.items() if path[time] == state) / sum(joint.values())


def random_model(seed):
    draw = random.Random(seed)

    def row(size):
        weights = draw.sample([1, *draw.choices(range(4), k=size - 1)], size)
        return [R(weight, sum(weights)) for weight in weights]

    chain = [row(3) for _ in range(3)] if seed % 3 else models.pagerank({0: [1], 1: [0, 2]}, "2/3")
    return HiddenMarkovModel(chain, [row(2) for _ in range(3)], row(3))


@pytest.mark.parametrize("seed", range(12))
def test_against_path_enumeration(seed):
    model = random_model(seed)
    _, seen = model.simulate(1 + seed % 5, seed)
    joint = paths(model, seen)
    assert model.likelihood(seen) == sum(joint.values()) > 0
    filtered, smoothed = model.filter(seen), model.smooth(seen)
    for time in range(len(seen)):
        so_far = paths(model, seen[: time + 1])
        assert filtered[time] == [posterior(so_far, time, state) for state in range(3)]
        assert smoothed[time] == [posterior(joint, time, state) for state in range(3)]
    best, most = model.viterbi(seen), max(joint.values())
    assert joint[tuple(best.states)] == best.probability == most
    assert best.posterior == most / sum(joint.values())
    assert best.tied == (list(joint.values()).count(most) > 1)


def test_symbolic_against_path_enumeration():
    model = HiddenMarkovModel("1/(1+a), a/(1+a); p, 1-p", "1-e, e; 1/3, 2/3", ["s", "1-s"])
    joint = paths(model, [0, 1, 1])
    point = {symbol: R(2, 5 + 2 * k) for k, symbol in enumerate(sp.symbols("a e p s"))}
    assert sp.cancel(model.likelihood([0, 1, 1]) - sum(joint.values())) == 0
    assert model.smooth([0, 1, 1])[1, 0].subs(point) == posterior(joint, 1, 0).subs(point)


def test_a_result_is_solved_again_on_the_boundary():
    assert CHANNEL.smooth([0, 1]).subs(e=0).matrix == sp.eye(2)
    with pytest.raises(em.UndefinedError, match=r"probability 0: 1 cannot be seen at time 1"):
        CHANNEL.smooth([0, 1]).subs(e=0, p=0)
    assert pickle.loads(pickle.dumps(CHANNEL)).subs(e=0, p=0).likelihood([0, 1]) == 0


def test_the_likeliest_path_is_proved_or_left_open():
    with pytest.raises(em.UndecidedError, match="depends on the parameters"):
        CHANNEL.viterbi([0, 1, 0])
    for assume, states in (["p < 1/10", "1/4 < e < 1/2"], [0, 0, 0]), (["1/4 < p < 1/2", "e < 1/20"], [0, 1, 0]):
        model = HiddenMarkovModel(CHANNEL.chain, CHANNEL.emissions, CHANNEL.start, assume=assume)
        best = model.viterbi([0, 1, 0])
        assert best.states == states
        assert sp.expand(best.probability - paths(model, [0, 1, 0])[tuple(states)]) == 0


def test_emissions_are_matched_by_label():
    chain = em.MarkovChain([[0.7, 0.3], [0.4, 0.6]], ["well", "ill"])
    frame = pd.DataFrame([[0.1, 0.3, 0.6], [0.5, 0.4, 0.1]], ["ill", "well"], ["fine", "cold", "dizzy"])
    best = HiddenMarkovModel(chain, frame, {"ill": 0.4, "well": 0.6}).viterbi(["fine", "cold", "dizzy"])
    assert (best.states, best.probability) == (["well", "well", "ill"], R(1512, 100000))


def test_simulated_symbols_follow_the_emissions():
    states, seen = CHANNEL.subs(p="1/2", e="1/10").simulate(20000, seed=1)
    assert Counter(a != b for a, b in zip(states, seen))[True] / 20000 == pytest.approx(0.1, abs=0.01)


def test_bad_input_is_named():
    with pytest.raises(em.InputError, match="Unknown observation 2"):
        CHANNEL.likelihood([0, 2])
    with pytest.raises(em.InputError, match="no observations"):
        CHANNEL.filter([])
    with pytest.raises(em.InputError, match=r"emissions: Row 1 sums to 9/10"):
        HiddenMarkovModel(CHANNEL.chain, [[0.5, 0.5], [0.5, 0.4]], 0)
    with pytest.raises(em.LimitError, match="too many digits"):
        CHANNEL.subs(p=0.123, e=0.321).smooth([0] * 10**5)
