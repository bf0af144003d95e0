"""Building, classifying, and the long run."""

import pickle
import subprocess
import sys
from functools import cache, partial

import numpy

import exactmarkov as em
from tests.benchmarks import chains, peers
from tests.benchmarks.jobs import on
from tests.benchmarks.row import Row


def building(seed):
    for shape, size in (chains.hundredths, 4), (chains.dense, 300), (chains.general, 6):
        matrix = cache(lambda shape=shape, size=size: chains.chain_of(shape, size, seed).matrix)
        name = f"MarkovChain from SymPy: {shape.__name__} {size}"
        yield Row(name, lambda matrix=matrix: em.MarkovChain(matrix()), prepare=matrix)
    floats = cache(lambda: numpy.array(chains.chain_of(chains.dense, 300, seed).matrix.tolist(), float))
    yield Row("MarkovChain from NumPy: dense 300", lambda: em.MarkovChain(floats()), prepare=floats)
    yield on(seed, "pickle and load", chains.grid, 10_000, lambda c: pickle.loads(pickle.dumps(c)))
    yield on(seed, "subs", chains.grid_pq, 2500, lambda c: c.subs(p="1/3", q="2/7"))
    yield on(seed, "matrix", chains.grid, 900, lambda c: c.matrix)


def structure(seed):
    theirs = {
        em.classes: lambda process: process.communication_classes(),
        em.period: lambda process: process.communication_classes(),
        em.is_irreducible: lambda process: process.is_ergodic(),
        em.is_aperiodic: lambda process: process.is_regular(),
        em.is_ergodic: lambda process: process.is_regular(),
        em.has_unique_stationary: lambda process: process.communication_classes(),
        em.is_absorbing: lambda process: process.is_absorbing_chain(),
    }
    for ours, job in theirs.items():
        yield on(seed, ours.__name__, chains.expander, 200, ours, {"SymPy": partial(peers.sympy_chain, job=job)})
    yield on(
        seed, "classes", chains.dense, 4, em.classes, {"SymPy": partial(peers.sympy_chain, job=theirs[em.classes])}
    )
    for verdict in em.is_ergodic, em.has_unique_stationary, em.is_reversible:
        yield on(seed, f"{verdict.__name__}, condition", chains.general, 4, lambda c, ask=verdict: ask(c).condition)
    yield on(seed, "is_reversible", chains.line, 3000, em.is_reversible)
    yield on(seed, "is_lumpable", chains.dense, 200, lambda c: em.is_lumpable(c, [range(100), range(100, 200)]))


def stationary(seed):
    rational = {"FLINT": peers.flint_stationary, "PARI": peers.pari_stationary}
    storm = {"Storm": partial(peers.storm, query='LRA=? ["goal"]', goal=[1])}
    flint, pari = {"FLINT": peers.flint_stationary}, {"PARI": peers.pari_stationary}
    for shape, size, theirs in [
        (chains.hundredths, 4, rational),
        (chains.dense, 40, rational),
        (chains.dense, 300, rational),
        (chains.hundredths, 300, rational),
        (chains.clusters, 300, rational),
        (chains.grid, 1225, flint),
        (chains.expander, 1200, flint),
        (chains.line, 3000, storm),
        (chains.general, 3, pari | storm),
        (chains.general, 5, pari | storm),
        (chains.grid_pq, 16, storm),
        (chains.ring_p, 60, pari | storm),
    ]:
        yield on(seed, "stationary", shape, size, em.stationary, theirs)
    yield on(seed, "stationary, 50 digits", chains.dense, 300, partial(em.stationary, digits=50), flint)
    yield on(seed, "stationary_distributions", chains.grid, 900, em.stationary_distributions, flint)
    yield on(seed, "stationary_mean", chains.grid, 900, partial(em.stationary_mean, reward={0, 1}), flint)
    yield on(seed, "return_time", chains.grid, 900, em.return_time, flint)
    for ours in em.limiting, em.long_run:
        theirs = {"FLINT": partial(peers.flint_solve, left_out=3, sides=3)}
        yield on(seed, ours.__name__, chains.absorbing, 300, partial(ours, start=0), theirs)
    yield on(seed, "sensitivity", chains.ring_p, 30, partial(em.sensitivity, parameter="p"))
    yield on(seed, "entropy_rate", chains.grid, 400, em.entropy_rate)
    yield on(seed, "currents", chains.grid, 400, em.currents)


def derived(seed):
    for ours in em.reversed_chain, em.lazy_chain, em.jump_chain, em.canonical_form:
        yield on(seed, ours.__name__, chains.grid, 400, ours)
        yield on(seed, ours.__name__, chains.general, 4, ours)
    yield on(seed, "censored_chain", chains.dense, 100, partial(em.censored_chain, keep=range(10)))
    yield on(seed, "product_chain", chains.grid, 100, lambda c: em.product_chain(c, c))
    yield on(seed, "lumped_chain", chains.dense, 200, lambda c: em.lumped_chain(c, [range(200)]))
    queue = cache(lambda: em.ContinuousChain({i: {(i + 1) % 5000: 2, (i - 1) % 5000: 3} for i in range(5000)}))
    yield Row("uniformized_chain: ring 5,000", lambda: em.uniformized_chain(queue()), prepare=queue)


def commands():
    def python(*arguments):
        return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)

    numbers, symbols = "0.4 0.6 0; 0.2 0.5 0.3; 0.1 0.7 0.2", "p1, 1-p1; p0, 1-p0"
    for name, matrix, *options in [
        ("stationary", numbers),
        ("stationary", symbols, "--format", "latex"),
        ("analyze", numbers),
        ("analyze", symbols),
        ("transition", numbers, "--time", "n"),
        ("variance-of-sum", symbols, "--reward", "0", "--n", "n"),
        ("hitting-time", numbers, "--target", "2"),
    ]:
        yield Row(
            f"command {name}, {'numbers' if matrix == numbers else 'symbols'}",
            python("-m", "exactmarkov", name, matrix, *options),
            {"import sympy": python("-c", "import sympy")},
            target=0.67,
        )


def rows(seed):
    for group in building, structure, stationary, derived:
        yield from group(seed)
    yield from commands()
