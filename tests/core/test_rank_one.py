"""A chain that stores a rank-one term beside its sparse rows answers as its dense matrix does."""

import pickle
from fractions import Fraction

from hypothesis import given, settings

import exactmarkov as em
from exactmarkov.core.states import StateIndex
from exactmarkov.core.tables import RankOne, Table
from tests.chains import random_positions, random_reward, random_start, randoms, samples


def both_forms(sample, rng):
    shares, states = random_start(rng, sample.size), range(sample.size)
    weights = [Fraction(rng.choice([0, 0, 0, 1, 2]), 2) for _ in states]
    sparse = [[x if sample.continuous else (1 - u) * x for x in row] for row, u in zip(sample.rows, weights)]
    for i in states if sample.continuous else ():
        sparse[i][i] -= weights[i]

    def nonzero(values):
        return {i: value for i, value in enumerate(values) if value}

    kind, term = type(sample.chain), RankOne(nonzero(weights), nonzero(shares))
    dense = [[x + u * v for x, v in zip(row, shares)] for row, u in zip(sparse, weights)]
    return kind(Table(StateIndex(sample.states), list(map(nonzero, sparse)), term)), kind(dense, sample.states)


def outcome(question, chain):
    try:
        return question(chain)
    except em.UndefinedError as error:
        return str(error)


@settings(max_examples=40)
@given(samples(5), randoms)
def test_every_analysis_agrees_with_the_dense_matrix(sample, rng):
    stored, dense = both_forms(sample, rng)
    start, reward = random_start(rng, sample.size), random_reward(rng, sample.size)
    target = sample.labels(random_positions(rng, sample.size))
    avoid = sample.labels(random_positions(rng, sample.size)) - target
    questions = {
        "chain": lambda c: (c, c.matrix, pickle.loads(pickle.dumps(c))),
        "classes": em.classes,
        "verdicts": lambda c: [bool(ask(c)) for ask in (em.is_ergodic, em.is_absorbing, em.is_reversible)],
        "stationary": em.stationary_distributions,
        "limit": lambda c: em.limiting(c, start),
        "long run": lambda c: em.long_run(c, start),
        "hitting": lambda c: em.hitting_probability(c, target, avoid=avoid),
        "variance of hitting": lambda c: em.hitting_time_variance(c, target, start),
        "transform": lambda c: em.first_passage(c, target, start).laplace_transform("s"),
        "reward": lambda c: em.expected_reward(c, reward, target),
        "discounted": lambda c: em.expected_reward(c, reward, discount="1/2"),
        "returns": em.return_time,
        "passage times": em.passage_times,
        "absorption": em.absorption,
        "entrance": lambda c: em.absorption(c, start, by_state=True),
        "fundamental": em.fundamental_matrix,
        "group inverse": em.group_inverse,
        "variance": lambda c: em.asymptotic_variance(c, reward, start),
        "sum": lambda c: em.mean_of_sum(c, reward, 2, start),
        "censored": lambda c: em.censored_chain(c, target),
        "reversed": em.reversed_chain,
    }
    for name, question in questions.items():
        assert outcome(question, stored) == outcome(question, dense), (name, stored.table, start, target, avoid)
