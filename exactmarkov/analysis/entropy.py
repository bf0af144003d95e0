"""The entropy rate: the mean information in the next step, given the present state."""

from typing import Any

import sympy as sp

from exactmarkov.algebra.solver import Sparse
from exactmarkov.analysis.long_run import time_average
from exactmarkov.core.arguments import optional_start, read_positive
from exactmarkov.core.chain import as_chain
from exactmarkov.core.generator import add_multiple
from exactmarkov.errors import InputError


def entropy_rate(chain: Any, base: Any = 2, start: Any = None) -> sp.Expr:
    """-Σ πᵢ Pᵢⱼ log Pᵢⱼ, in bits unless ``base`` says otherwise (``"e"`` for nats).

    In continuous time it is the differential rate Σ πᵢ qᵢⱼ (1 - ln qᵢⱼ) over i ≠ j, in the same unit.

    >>> entropy_rate([["1/2", "1/2"], [1, 0]])
    2/3
    """
    chain = as_chain(chain)
    unit = sp.S.One if base == "e" else _logarithm(read_positive(chain, base, "base"))
    if unit == 0:
        raise InputError('base is 1. Give another, such as 2, 10 or "e".')
    values = optional_start(chain, start)
    generator = chain.generator_with(values or {})
    expression, flows = generator.field.expression, dict[Any, Any]()
    for i, share in time_average(chain, generator, values).items():
        moves: Sparse = {}
        for j, value in generator.rows[i].items():
            if i != j or not chain.continuous:
                add_multiple(moves, value, {expression(value): 1})
        add_multiple(flows, share, moves)
    weights: dict[Any, Any] = {}
    for entry, flow in flows.items():
        terms = (int(chain.continuous) - _logarithm(entry)).as_coefficients_dict()
        add_multiple(weights, flow, {log: generator.field.element(count) for log, count in terms.items()})
    return sp.Add(*(expression(weight) * log / unit for log, weight in weights.items()))


def _logarithm(value: sp.Expr) -> sp.Expr:
    """A rational's logarithm is split over its small primes, so that equal terms meet."""
    if not value.is_Rational:
        return sp.log(value)
    top, bottom = (
        sp.factorint(part, limit=1000, use_rho=False, use_pm1=False, use_ecm=False) for part in (value.p, value.q)
    )
    return sp.Add(*(k * sp.log(p) for p, k in top.items()), *(-k * sp.log(p) for p, k in bottom.items()))
