"""Hitting, absorption and the fundamental matrices."""

from functools import partial

import exactmarkov as em
from tests.benchmarks import chains, peers
from tests.benchmarks.jobs import on


def to_the_last(analysis, **options):
    return lambda chain: analysis(chain, target=chain.states[-1], **options)


def storm(query):
    return {"Storm": lambda chain: peers.storm(chain, query, [len(chain.states) - 1])}


def rows(seed):
    times, flint, pari = storm('T=? [F "goal"]'), {"FLINT": peers.flint_solve}, {"PARI": peers.pari_solve}
    for shape, size, theirs, target in [
        (chains.grid, 400, times, 5),
        (chains.grid_pq, 16, times, 5),
        (chains.hundredths, 4, flint | pari, 2),
        (chains.dense, 300, flint | pari, 2),
        (chains.grid, 900, flint, 2),
        (chains.line, 2000, times, 2),
        (chains.general, 5, pari | times | {"SymPy": peers.sympy_solve}, 2),
        (chains.ring_p, 60, pari | times, 2),
    ]:
        yield on(seed, "hitting_time", shape, size, to_the_last(em.hitting_time), theirs, target)
    twice = {"FLINT": peers.flint_variance}
    yield on(seed, "hitting_time_variance", chains.grid, 900, to_the_last(em.hitting_time_variance), twice)
    yield on(seed, "expected_reward", chains.grid, 900, to_the_last(em.expected_reward, reward={0, 1, 2}), flint)
    discounted = partial(em.expected_reward, reward={0, 1}, discount="9/10")
    yield on(seed, "expected_reward, discounted", chains.expander, 800, discounted, flint)
    reach = to_the_last(em.hitting_probability, start=0)
    yield on(seed, "hitting_probability", chains.layers, 20_000, reach, storm('P=? [F "goal"]'))
    absorbed = {"FLINT": partial(peers.flint_solve, left_out=3, sides=3)}
    yield on(seed, "absorption", chains.absorbing, 300, em.absorption, absorbed)
    inverse = {"FLINT": partial(peers.flint_inverse, left_out=3), "PARI": partial(peers.pari_inverse, left_out=3)}
    yield on(seed, "fundamental_matrix", chains.absorbing, 100, em.fundamental_matrix, inverse)
    inverse = {"FLINT": peers.flint_inverse, "PARI": peers.pari_inverse}
    for analysis in em.passage_times, em.group_inverse, em.kemeny_constant:
        yield on(seed, analysis.__name__, chains.dense, 80, analysis, inverse)
        yield on(seed, analysis.__name__, chains.grid, 144, analysis, inverse)
        yield on(seed, analysis.__name__, chains.general, 4, analysis, {"PARI": peers.pari_inverse})
    for shape, size in (chains.dense, 20), (chains.general, 3):
        yield on(seed, "first_passage, whole law", shape, size, lambda c: em.first_passage(c, 1, 0).display())
    yield on(seed, "quasi_stationary", chains.absorbing, 20, em.quasi_stationary)
