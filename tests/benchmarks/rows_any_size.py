"""Formulas for birth–death chains of any size. No peer takes such a chain, so SymPy is given the finished sums."""

import random

import sympy as sp

import exactmarkov as em
from exactmarkov import BirthDeathChain, models
from tests.benchmarks.row import Row


def queue(up, down, top="oo"):
    return BirthDeathChain(up, down, top, continuous=True)


def warm_up():
    em.formula(em.stationary(queue("x", "2*y", "M")))


def rows(seed):
    rng = random.Random(seed)
    a, b = rng.randint(2, 9), rng.randint(2, 9)
    jobs = {
        "gambler's ruin, chance": lambda: em.hitting_probability(models.gamblers_ruin("N"), "N", "i"),
        "gambler's ruin, duration": lambda: em.hitting_time(models.gamblers_ruin("N"), [0, "N"], "i"),
        "gambler's ruin, variance": lambda: em.hitting_time_variance(models.gamblers_ruin("N"), [0, "N"], "i"),
        "Ehrenfest, π": lambda: em.stationary(models.ehrenfest("N"))["i"],
        "Moran, fixation": lambda: em.hitting_probability(models.moran("N", "r"), "N", "i"),
        "M/M/1/K, π": lambda: em.stationary(queue("lambda", "mu", "K"))["i"],
        "M/M/∞, π": lambda: em.stationary(queue("lambda", "i*mu"))["i"],
        "M/M/c, π": lambda: em.stationary(queue("lambda", "min(i, c)*mu"))["i"],
        "Erlang's loss formula": lambda: em.stationary(queue("lambda", "i*mu", "c"))["c"],
        "condition for recurrence": lambda: em.is_recurrent(queue(f"x+{a}*y*i", f"{b}*z*i")).condition,
        "nested sums": lambda: em.hitting_time(queue(f"(N-i)*(i+{a})", f"i^2+{b}", "N"), "N", "i"),
    }
    for name, job in jobs.items():
        yield Row(f"any size: {name}", lambda job=job: em.latex(job()), prepare=warm_up)

    def mean_by_sympy():
        rho, k, top = sp.Symbol("rho", positive=True), *sp.symbols("k K", integer=True, positive=True)
        return sp.simplify(sp.summation(k * rho**k, (k, 0, top)) / sp.summation(rho**k, (k, 0, top)))

    def mean():
        return em.stationary_mean(queue("rho", 1, "K"), "i")

    yield Row("any size: M/M/1/K, mean length", mean, {"SymPy": mean_by_sympy}, prepare=warm_up)

    def loss():
        return em.evaluate(em.stationary(queue("x", "i", "c"))["c"], 50, x=9000 + a, c=10_000)

    yield Row("any size: Erlang's loss at 10,000 servers, 50 digits", loss, prepare=warm_up)
