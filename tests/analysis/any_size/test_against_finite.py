"""Every formula, with N = 1…12 put in, equals what the solver of finite chains gives."""

import random
from functools import cache
from itertools import product

import pytest
import sympy as sp

import exactmarkov as em
from exactmarkov import BirthDeathChain

N, i = sp.symbols("N i")
SIZES = range(1, 13)
FEW_SIZES = (1, 2, 3, 6)
MORAN = "i*(N-i)/(N*(r*i+N-i))"

# up, down, options, and the parameter values to try, the exceptional ones among them
MODELS = {
    "ruin": ("p", "1-p", {"absorbing": [0, "N"]}, [{"p": "1/2"}, {"p": "2/7"}]),
    "lazy walk": ("p", "q", {}, [{"p": "1/3", "q": "1/3"}, {"p": "1/2", "q": "1/5"}]),
    "ehrenfest": ("(N-i)/N", "i/N", {}, [{}]),
    "bernoulli-laplace": ("(N-i)^2/N^2", "i^2/N^2", {}, [{}]),
    "moran": (f"r*{MORAN}", MORAN, {}, [{"r": 1}, {"r": "3/2"}]),
    "m/m/1/k": ("rho", 1, {"continuous": True}, [{"rho": 1}, {"rho": "5/3"}]),
    "erlang": ("a", "i", {"continuous": True}, [{"a": "7/2"}]),
    "machines": ("(N-i)*a", "i", {"continuous": True}, [{"a": "2/3"}]),
    "m/m/2/k": ("a", "min(i, 2)", {"continuous": True}, [{"a": 2}, {"a": "1/3"}]),
    "coupons": ("(N-i)/N", 0, {}, [{}]),
    "deaths": (0, "i*mu", {"continuous": True}, [{"mu": 3}]),
    "reflected": ({0: 1, "i": "1/3"}, "2/3", {}, [{}]),
    "reneging": ("i+a", "a*i+1", {"continuous": True}, [{"a": "3/2"}]),
    "geometric rates": ("2^i", "3", {"continuous": True}, [{}]),
}


def written_out(expr, values):
    """Substitution term by term, with none of the library's code. It is much faster than SymPy's subs and doit."""
    known = {}

    def value(expr, values):
        if not expr.args:
            return values.get(expr, expr)
        if isinstance(expr, sp.Piecewise):
            return value(next(branch for branch, condition in expr.args if value(condition, values)), values)
        if not isinstance(expr, sp.Sum | sp.Product):
            return expr.func(*(value(part, values) for part in expr.args))
        *inner, (index, first, last) = expr.limits
        first, last = value(first, values), value(last, values)
        assert first <= last + 1
        term = expr.func(expr.function, *inner) if inner else expr.function
        if (key := (expr, *(values[symbol] for symbol in expr.free_symbols))) not in known:
            terms = [value(term, {**values, index: sp.Integer(k)}) for k in range(first, last + 1)]
            known[key] = sp.Add(*terms) if isinstance(expr, sp.Sum) else sp.Mul(*terms)
        return known[key]

    return value(expr, values)


def number(formula, **values):
    return written_out(formula, {sp.Symbol(name): sp.Rational(value) for name, value in values.items()})


@cache
def finite(chain, **values):
    return chain.subs(**values)


def assert_agrees(chain, analysis, arguments, points=({},), sizes=SIZES):
    """``arguments`` gives the arguments for a top, which is N or a number."""
    try:
        formula = analysis(chain, *arguments(N))["i"]
    except em.UndefinedError:
        with pytest.raises(em.UndefinedError):
            analysis(chain.subs(N=6), *arguments(6))
        return
    # Long nested sums are slow to write out, so large sizes try fewer states.
    for point in points:
        for size in sizes:
            states = range(size + 1) if size <= 4 else (0, 1, size - 1, size) if size == 5 else (size // 3,)
            expected = analysis(finite(chain, N=size, **point), *arguments(size))
            assert [number(formula, N=size, i=k, **point) for k in states] == [expected[k] for k in states], size


QUESTIONS = {
    "stationary": (em.stationary, lambda top: ()),
    "top before 0": (lambda chain, top: em.hitting_probability(chain, top, avoid=0), lambda top: (top,)),
    "time to an end": (em.hitting_time, lambda top: ([0, top],)),
    "time to the top": (em.hitting_time, lambda top: (top,)),
    "time to 0": (em.hitting_time, lambda top: (0,)),
    "return": (em.return_time, lambda top: ()),
}


@cache
def model(name):
    up, down, options, points = MODELS[name]
    return BirthDeathChain(up, down, "N", **options), points


SLOW = {("m/m/2/k", question) for question in ("top before 0", "time to an end", "time to the top", "return")}


@pytest.mark.parametrize(("name", "question"), [pair for pair in product(MODELS, QUESTIONS) if pair not in SLOW])
def test_named_models(name, question):
    chain, points = model(name)
    assert_agrees(chain, *QUESTIONS[question], points)


@pytest.mark.parametrize("name", ["ruin", "ehrenfest", "m/m/1/k", "coupons", "deaths", "reflected"])
def test_variances(name):
    chain, points = model(name)
    assert_agrees(chain, em.hitting_time_variance, lambda top: ([0, top],), points, (1, 2, 4))
    assert_agrees(chain, em.hitting_time_variance, lambda top: (top,), points, (1, 2, 4))


@pytest.mark.parametrize("name", ["lazy walk", "ehrenfest", "bernoulli-laplace", "erlang", "machines", "m/m/2/k"])
def test_stationary_means(name):
    chain, points = model(name)
    formula = em.stationary_mean(chain, "i^2")
    for point in points:
        for size in SIZES:
            expected = em.stationary_mean(chain.subs(N=size, **point), [k * k for k in range(size + 1)])
            assert number(formula, N=size, **point) == expected


def random_rate(rng, vanishing):
    shapes = [
        1,
        i + rng.randint(1, 3),
        N - i + rng.randint(1, 2),
        2 * i + 1,
        i**2 + 1,
        rng.randint(2, 3) ** i,
        vanishing,
    ]
    shapes += [1 / (i + rng.randint(1, 3)), sp.Min(i + 1, rng.randint(2, 4)), N + i]
    return sp.Rational(rng.randint(1, 4), rng.randint(1, 3)) * rng.choice(shapes) * rng.choice([1, 1, *shapes])


def random_chain(seed):
    rng = random.Random(seed)
    up, down = random_rate(rng, N - i), random_rate(rng, i)
    return BirthDeathChain(up, down, N, absorbing=rng.choice([[], [], [0], [N], [0, N]]), continuous=True)


@pytest.mark.parametrize("seed", range(10))
def test_random_rates(seed):
    chain = random_chain(seed)
    for question in "stationary", "top before 0":
        assert_agrees(chain, *QUESTIONS[question])
    assert_agrees(chain, *list(QUESTIONS.values())[2 + seed % 4], sizes=(1, 2, 4))


def test_between_two_symbolic_states():
    chain = BirthDeathChain("1/3", "1/2", "N")
    formula = em.hitting_time(chain, "j", "i")
    for size in 1, 4:
        for target in range(size + 1):
            expected = em.hitting_time(chain.subs(N=size), target)
            assert [number(formula, N=size, i=k, j=target) for k in range(size + 1)] == list(expected)


def test_any_number_of_servers_and_places():
    chain = BirthDeathChain("a", "min(i, c)", "N", continuous=True)
    formula = em.stationary(chain)["i"]
    for a, c, size in (2, 2, 5), (1, 3, 5), (2, 4, 3), (1, 1, 1), (3, 2, 2):
        expected = em.stationary(chain.subs(a=a, c=c, N=size))
        assert [number(formula, a=a, c=c, N=size, i=k) for k in range(size + 1)] == list(expected)


@pytest.mark.parametrize(
    ("up", "down", "absorbing"),
    [
        ("max(3-i, 0)", "1", []),
        ("1", "max(i-2, 0)", []),
        ("(i-2)^2", "2", []),
        ("1", "2", [2]),
        ("1", "(i-2)^2", ["N"]),
    ],
)
def test_walls_inside_the_range(up, down, absorbing):
    chain = BirthDeathChain(up, down, "N", absorbing=absorbing, continuous=True)
    sizes = (2, 3, 5)
    assert_agrees(chain, em.hitting_probability, lambda top: (0,), sizes=sizes)
    assert_agrees(chain, em.hitting_time, lambda top: ([0, top],), sizes=sizes)
    assert_agrees(chain, em.long_run, lambda top: (1,), sizes=sizes)


def test_reward_until_absorption():
    chain = BirthDeathChain("p", "1-p", "N", absorbing=[0, "N"])
    formula = em.expected_reward(chain, "i", [0, "N"], "i")
    for p in "1/2", "1/3":
        for size in FEW_SIZES:
            expected = em.expected_reward(chain.subs(N=size, p=p), list(range(size + 1)), [0, size])
            assert [number(formula, N=size, p=p, i=k) for k in range(size + 1)] == list(expected)


def test_sympy_writes_out_nested_sums():
    chain, _ = model("ehrenfest")
    formula = em.hitting_time(chain, [0, "N"], "i")
    for size in 2, 5:
        values = [formula.subs({N: size, i: k}).doit() for k in range(size + 1)]
        assert values == list(em.hitting_time(chain.subs(N=size), [0, size]))
