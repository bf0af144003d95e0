"""Numerical values of exact results, to any precision."""

from collections.abc import Mapping
from typing import Any

import sympy as sp

from exactmarkov.algebra.numerics import bits_for, numerical
from exactmarkov.core.results import Result
from exactmarkov.core.substitution import substitution
from exactmarkov.notation.reader import Reader


def evaluate(value: Any, digits: Any = 30, values: Mapping[Any, Any] | None = None, **parameters: Any) -> Any:
    """The mpmath value of a formula, or of each entry of a result, with all ``digits`` significant digits right.

    Give the symbols values by keyword, or in a mapping for names like ``lambda``. The precision of ``mpmath.mp``
    is neither used nor changed, so print with ``mpmath.nstr(x, digits)``.

    >>> import mpmath
    >>> mpmath.nstr(evaluate("(1-p)^n", 20, p="1/10^9", n=10**9), 20)
    '0.36787944098750260093'
    """
    if isinstance(digits, Mapping):
        digits, values = 30, digits
    bits_for(digits)
    if isinstance(value, list | tuple):
        return [evaluate(part, digits, values, **parameters) for part in value]
    if isinstance(value, dict) and not isinstance(value, Result):
        return {key: evaluate(part, digits, values, **parameters) for key, part in value.items()}
    if isinstance(value, Result):
        return _evaluated_result(value, digits, substitution(value.origin.symbols, values, (), parameters))
    if hasattr(value, "_mpf_") and not isinstance(value, sp.Basic):
        return value
    expr = value if isinstance(value, sp.Expr) and not value.has(sp.Float) else Reader().expression(value)
    return numerical(expr, digits, substitution(expr.free_symbols, values, (), parameters, strict=False))


def _evaluated_result(result: Result, digits: int, values: dict[sp.Symbol, sp.Expr]) -> Any:
    # Solving again makes the answer right outside the result's conditions. A time stays out of it: it may be huge.
    if parameters := {s: value for s, value in values.items() if s in result.origin.chain.parameters}:
        result = result.origin.again(parameters)
    return result.evaluated(digits, values)
