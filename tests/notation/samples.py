"""Seeded random formulas, and a comparison of values that uses only SymPy."""

import random

import sympy as sp

R = sp.Rational
p, q, p0, p1, e, n, t, k, N = sp.symbols("p q p0 p1 e n t k N")
lam, mu, pi, delta, rho = sp.symbols("lambda mu pi delta rho")
AWKWARD = sp.symbols(["pq", "E", "I", "exp", "for", "x_max", "r1_2", "oo", "sum", "Gamma"])
SYMBOLS = [p, q, p0, p1, lam, mu, pi, e, *AWKWARD, sp.Symbol("up rate"), sp.Symbol("a`b\n")]


def number(rng):
    return R(rng.choice([-1, 1]) * rng.choice([1, 1, 2, 3, 5, 12]), rng.choice([1, 1, 1, 2, 3, 10]))


def rational_function(rng, symbols, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(symbols) if rng.random() < 0.65 else number(rng)
    left, right = (rational_function(rng, symbols, depth - 1) for _ in range(2))
    divisor = right if sp.cancel(right) != 0 else 2
    return rng.choice([left + right, left - right, 1 - left, left * right, left / divisor, left ** rng.randint(2, 3)])


def special(rng, symbols):
    x = rational_function(rng, symbols, 1)
    makers = [
        lambda: number(rng) ** rng.choice([n, -n, n - 1, 2 * n, n / 2]),
        lambda: (x + 7) ** rng.choice([n, -n, n + 1, N - n, R(1, 2), R(-3, 2), R(1, 3)]),
        lambda: sp.exp(-x * t) * t ** rng.randint(0, 2),
        lambda: sp.sqrt(rng.choice([2, 3, 5])) + number(rng),
        lambda: rng.choice([sp.cos, sp.sin])(n * rng.choice([sp.pi / 3, sp.acos(R(1, 3)), x])),
        lambda: (number(rng) + sp.I * number(rng)) ** n,
        lambda: sp.KroneckerDelta(n, rng.randint(0, 2)),
        lambda: rng.choice([sp.Abs(x), sp.Max(x, p), sp.Min(x, R(1, 2)), sp.log(x**2 + 1), sp.E, sp.pi]),
        lambda: rng.choice([sp.factorial(n), sp.binomial(N, n), sp.factorial(N - n), sp.floor(n / 2), sp.harmonic(n)]),
        lambda: rng.choice([sp.Sum, sp.Product])(x + k, (k, 1, N - 1)),
        lambda: sp.Piecewise((x, sp.Or(p < q, sp.And(n > 1, q <= R(1, 2)))), (1 - x, True)),
    ]
    return rng.choice(makers)()


def expression(seed):
    rng = random.Random(seed)
    symbols = rng.sample(SYMBOLS[:8] if seed % 3 else SYMBOLS, 3)
    terms = [
        sp.Mul(rational_function(rng, symbols, 2), *(special(rng, symbols) for _ in range(rng.choice([0, 1, 1, 2]))))
        for _ in range(rng.randint(1, 3))
    ]
    return sp.Add(*terms)


def closed_form(seed):
    """Terms drawn from few parts, so that they can be gathered, cancelled and joined in many ways."""
    rng, z = random.Random(seed), sp.Symbol("z")
    root = sp.sqrt(p * (1 - p))
    parts = [
        p,
        q,
        n + 1,
        z,
        1 - p,
        p - 1,
        p - q,
        q - p,
        p + q,
        1 - z + p * z,
        root,
        sp.sqrt(2),
        1 / p + q / p,
        sp.log(2),
    ]
    bases = [p, 1 - p, p - q, q - p, root, -root, R(1, 2), sp.exp(-p), p + q + sp.sqrt(q)]
    modes = [1, 1, n, sp.cos(n * p), sp.sin(n * p), sp.log(p), sp.KroneckerDelta(n, 1), *(base**n for base in bases)]
    parts, modes = rng.sample(parts, 4), rng.sample(modes, 3)

    def weight():
        return sp.Mul(*(rng.choice(parts) ** rng.choice([1, 1, 2, -1]) for _ in range(rng.randint(0, 3))))

    weights = [weight(), weight(), weight() + weight(), weight()]
    terms = (number(rng) * rng.choice(weights) * weights[-1] * rng.choice(modes) for _ in range(rng.randint(2, 5)))
    return sp.Add(*terms)


def same_value(first, second):
    """Whether two formulas agree to 25 digits at a few points, among them the first steps."""
    symbols = sorted(first.free_symbols | second.free_symbols, key=str)
    for step in 0, 1, 3:
        point = {s: R(sp.prime(j + 3 + step), sp.prime(2 * j + 20)) for j, s in enumerate(symbols)}
        point |= {n: sp.Integer(step), N: sp.Integer(4)}
        a, b = (complex_value(x.xreplace(point)) for x in (first, second))
        if not abs(a - b) <= 1e-25 * (1 + abs(a)):
            return False
    return True


def complex_value(number):
    return number.replace(lambda x: isinstance(x, sp.Sum | sp.Product), lambda x: x.doit()).evalf(40)
