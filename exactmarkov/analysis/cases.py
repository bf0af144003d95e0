"""Scalars that hold on only part of the domain."""

from contextlib import suppress

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov.core.assumptions import solved
from exactmarkov.core.results import Origin
from exactmarkov.errors import ExactMarkovError

_MOST_EXCEPTIONS = 2


def guarded(value: sp.Expr, condition: Boolean, origin: Origin) -> sp.Expr:
    """The value under a conjunction of inequations. Each of a few exceptions is solved again for a branch."""
    if condition is sp.true:
        return value
    branches, exceptions = [(value, condition)], sp.And.make_args(condition)
    for exception in sorted(exceptions, key=sp.default_sort_key) if len(exceptions) <= _MOST_EXCEPTIONS else ():
        equation = sp.Eq(*exception.args, evaluate=False)
        # An equation that fixes no parameter gets no branch.
        with suppress(ExactMarkovError):
            there = origin.again(dict([solved(equation, equation.lhs - equation.rhs)]))
            cases = there.args if isinstance(there, sp.Piecewise) else [(there, sp.true)]
            branches += [(formula, equation & further) for formula, further in cases]
    return sp.Piecewise(*branches, evaluate=False)
