"""Fitting, simulation, PageRank, hidden models, texts and the named models."""

import io
import random
import tempfile
from contextlib import redirect_stdout
from fractions import Fraction
from functools import cache
from pathlib import Path

import exactmarkov as em
from exactmarkov import models
from tests.benchmarks.row import Row

MILLION = 10**6
NAMES = [f"s{k}" for k in range(10)]


def rows(seed):
    yield from data_rows(seed)
    yield from graph_rows(seed)
    yield from hidden_rows(seed)
    yield from text_rows(seed)
    yield from model_rows()


def stochastic(draw, height, width):
    """Rows of positive hundredths."""
    cuts = [[0, *sorted(draw.sample(range(1, 100), width - 1)), 100] for _ in range(height)]
    return [[(row[k + 1] - row[k]) / 100 for k in range(width)] for row in cuts]


def command(name, text, *options):
    from exactmarkov.cli.main import main

    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        Path(folder, "data.txt").write_text(text, encoding="utf-8")
        assert main([name, f"{folder}/data.txt", *options]) == 0


def data_rows(seed):
    matrix = stochastic(random.Random(seed), 10, 10)

    @cache
    def symbols():
        return random.Random(seed).choices(NAMES, k=MILLION)

    @cache
    def codes():
        import numpy as np

        return np.random.default_rng(seed).integers(10, size=MILLION)

    def pydtmc_fit(sequence):
        from pydtmc import MarkovChain

        return MarkovChain.fit_sequence("mle", NAMES, sequence, False)

    def quantecon_fit(sequence):
        from quantecon.markov import estimate_mc

        return estimate_mc(sequence)

    def pydtmc_walk(steps):
        from pydtmc import MarkovChain

        return MarkovChain(matrix, NAMES).simulate(steps, "s0", seed=seed)

    def quantecon_walk(steps, walkers=None):
        """As a list of labels, which is what the others give."""
        import numpy as np
        from quantecon import MarkovChain

        chain = MarkovChain(matrix, np.array(NAMES))
        return chain.simulate(steps + 1, "s0", walkers, random_state=seed).tolist()

    def walk(steps, walkers=None):
        return em.simulate(em.MarkovChain(matrix, NAMES), steps, "s0", seed, walkers=walkers)

    def warm():
        # QuantEcon compiles on first use, which is not counted against it.
        pydtmc_fit(symbols()[:1000]), quantecon_fit(codes()[:1000]), quantecon_walk(9), walk(9), em.fit("aba")

    fitters = {"PyDTMC": lambda: pydtmc_fit(symbols()), "QuantEcon": lambda: quantecon_fit(symbols())}
    yield Row("fit, 10^6 labels", lambda: em.fit(symbols()), fitters, prepare=warm)
    fitters = {"QuantEcon": lambda: quantecon_fit(codes())}
    yield Row("fit, 10^6 integers in an array", lambda: em.fit(codes()), fitters, prepare=warm)
    yield Row("fit, order 3, smoothed", lambda: em.fit(symbols(), 3, smoothing=1), prepare=symbols)
    yield Row("order_test, 10^6 labels", lambda: models.order_test(symbols(), 1).p_value, prepare=symbols)
    yield Row("likelihood, 10^5 labels", lambda: models.likelihood(matrix, codes()[: 10**5]), prepare=codes)
    yield Row("log_likelihood, 10^6 labels", lambda: models.log_likelihood(matrix, codes()), prepare=codes)
    yield Row("fit command, 10^6 labels", lambda: command("fit", " ".join(symbols())), prepare=symbols)
    # The target for simulation is set against PyDTMC. QuantEcon's loop is compiled by Numba.
    peers = {"PyDTMC": lambda: pydtmc_walk(MILLION)}
    yield Row("simulate, 10^6 steps", lambda: walk(MILLION), peers, prepare=warm)
    peers = {"QuantEcon": lambda: quantecon_walk(MILLION)}
    yield Row("simulate, 10^6 steps, beside Numba", lambda: walk(MILLION), peers, prepare=warm)
    peers = {"QuantEcon": lambda: quantecon_walk(1000, 1000)}
    yield Row("simulate, 1,000 walkers of 1,000 steps", lambda: walk(1000, 1000), peers, prepare=warm)
    yield Row("simulate, 10^6 jumps in continuous time", lambda: em.simulate(models.mmck(3, 2, 2, 9), MILLION, 0, seed))
    options = "--start", "0", "--steps", "1e6"
    yield Row("simulate command, 10^6 steps", lambda: command("simulate", "0.9,0.1\n0.5,0.5", *options))


def graph_rows(seed):
    @cache
    def links(pages):
        draw = random.Random(seed)
        return {page: draw.sample(range(pages), draw.randrange(11)) for page in range(pages)}

    yield Row("PageRank, 2,000 pages", lambda: list(models.page_ranks(links(2000))), prepare=lambda: links(2000))
    yield Row("PageRank, 40 pages, in d", lambda: list(models.page_ranks(links(40), "d")))
    yield Row("random_walk, 20,000 vertices", lambda: models.random_walk(links(20000)), prepare=lambda: links(20000))


def hidden_rows(seed):
    draw = random.Random(seed)
    moves, emissions, seen = stochastic(draw, 4, 4), stochastic(draw, 4, 3), draw.choices(range(3), k=200)

    def model():
        return models.HiddenMarkovModel(moves, emissions, [0.25] * 4)

    def channel():
        return models.HiddenMarkovModel("1-p, p; q, 1-q", "1-e, e; e, 1-e", 0)

    # The peers work in floats and the numbers here have hundreds of digits, so no peer does these jobs.
    yield Row("hidden likelihood, 2,000 symbols", lambda: model().likelihood(seen * 10))
    yield Row("hidden filter, 200 symbols", lambda: [list(row) for row in model().filter(seen)])
    yield Row("hidden smoothing, 200 symbols", lambda: [list(row) for row in model().smooth(seen)])
    yield Row("Viterbi, 1,000 symbols", lambda: model().viterbi(seen * 5))
    yield Row("hidden likelihood, 20 symbols, 3 parameters", lambda: channel().likelihood([y % 2 for y in seen[:20]]))


def text_rows(seed):
    @cache
    def text():
        draw = random.Random(seed)
        words = ["".join(draw.choices("aeiouaeioubcdfghlmnprst", k=draw.randint(1, 8))) for _ in range(2000)]
        return " ".join(draw.choices(words, [1 / rank for rank in range(1, 2001)], k=50000))

    yield Row("text command, 50,000 words", lambda: command("text", text()), prepare=text)
    yield Row("shannon, letter trigrams", lambda: models.shannon(text(), 3).entropy_rate, prepare=text)
    yield Row("shannon, single words", lambda: models.shannon(text(), 1, "words").entropy_rate, prepare=text)
    yield Row("shannon, word pairs", lambda: models.shannon(text(), 2, "words").sample(1000, seed), prepare=text)


def model_rows():
    def board(square):
        return [((square + roll) % 10000, Fraction(1, 6)) for roll in range(1, 7)]

    def boltzmann():
        return list(em.stationary(models.metropolis(energies=[k * k % 7 for k in range(12)], assume="beta > 0")))

    yield Row("from_rule, 10,000 states", lambda: em.from_rule(0, board))
    yield Row(
        "from_counts, 200 states", lambda: em.from_counts([[i * j % 97 + 1 for j in range(200)] for i in range(200)])
    )
    yield Row("Metropolis, 12 energies, in beta", boltzmann)
    yield Row("ehrenfest, 10,000 balls", lambda: models.ehrenfest(10000))
    yield Row("moran, 100 individuals, in r", lambda: models.moran(100, "r"))
    yield Row("wright_fisher, 100 copies", lambda: models.wright_fisher(100))
    yield Row(
        "coupon_collector, 10 unequal coupons", lambda: models.coupon_collector([Fraction(k, 55) for k in range(1, 11)])
    )
