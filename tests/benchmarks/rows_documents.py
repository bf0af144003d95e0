"""Diagrams, reports, plots and the playground. A plot is timed until its PNG exists."""

import random
import string
import subprocess
import sys
from fractions import Fraction
from functools import cache
from importlib import import_module
from io import BytesIO

import exactmarkov as em
from tests.benchmarks.row import Row

TWO = "p1, 1-p1; p0, 1-p0"


@cache
def matrix(size, moves, seed):
    """Each state moves to the next, and to some others at random."""
    generator, rows = random.Random(seed), []
    for i in range(size):
        weights = {j: generator.randint(1, 9) for j in [(i + 1) % size, *generator.sample(range(size), moves)]}
        rows.append({j: Fraction(weight, sum(weights.values())) for j, weight in weights.items()})
    return dict(enumerate(rows))


def chain(*shape):
    return em.MarkovChain(matrix(*shape), range(shape[0]))


def load_matplotlib():
    import_module("matplotlib").use("agg")
    import_module("matplotlib.pyplot")


def rendered(figure):
    figure.savefig(BytesIO(), format="png", dpi=100)
    import_module("matplotlib.pyplot").close(figure)


def plot_row(name, shape, ours, theirs):
    def pydtmc():
        import numpy as np
        import pydtmc

        rows = [[float(row.get(j, 0)) for j in range(shape[0])] for row in matrix(*shape).values()]
        rendered(theirs(pydtmc, pydtmc.MarkovChain(np.array(rows)))[0])

    def prepare():
        load_matplotlib()
        import_module("pydtmc")

    title = f"{name}, {shape[0]} states"
    return Row(title, lambda: rendered(ours(chain(*shape)).figure), {"PyDTMC": pydtmc} if theirs else {}, 2, prepare)


def command(*arguments):
    return lambda: subprocess.run([sys.executable, "-m", "exactmarkov", *arguments], capture_output=True, check=True)


def rows(seed):
    yield Row("tikz, 2 states, symbolic", lambda: em.tikz(TWO))
    yield Row("tikz, a line of 60 states", lambda: em.tikz(em.models.ehrenfest(59)))
    yield Row("tikz, a random graph of 12 states", lambda: em.tikz(chain(12, 1, seed), widths=True))
    yield Row("tikz, a complete graph of 6 states", lambda: em.tikz(chain(6, 6, seed)))
    yield Row("dot, 10,000 states", lambda: em.dot(chain(10_000, 2, seed)), prepare=lambda: matrix(10_000, 2, seed))
    yield Row("report, 2 states, symbolic", lambda: em.report(TWO))
    yield Row("report, 8 states", lambda: em.report(chain(8, 1, seed)))
    yield Row("playground, 2 states, symbolic", lambda: em.playground(TWO))
    yield Row("playground, M/M/2/6", lambda: em.playground(em.models.mmck("lambda", "mu", 2, 6)))
    for name in "tikz", "dot", "report", "playground":
        yield Row(f"exactmarkov {name}, 2 states", command(name, TWO))
    small = 4, 1, seed
    yield plot_row("plot_diagram", small, em.plot_diagram, lambda peer, c: peer.plot_graph(c, force_standard=True))
    yield plot_row(
        "plot_convergence",
        small,
        lambda c: em.plot_convergence(c, time=50),
        lambda peer, c: peer.plot_redistributions(c, 50),
    )
    yield plot_row(
        "plot_running_share of 10,000 steps",
        small,
        lambda c: em.plot_running_share(c, 10_000, seed=seed),
        lambda peer, c: peer.plot_sequence(c, 10_000, seed=seed),
    )
    # PyDTMC's own plot fails with today's matplotlib.
    yield plot_row("plot_eigenvalues", (12, 2, seed), em.plot_eigenvalues, None)
    text = "".join(random.Random(seed).choices(string.ascii_lowercase, k=1000))
    yield Row("plot_letter_square", lambda: rendered(em.plot_letter_square(text).figure), prepare=load_matplotlib)
