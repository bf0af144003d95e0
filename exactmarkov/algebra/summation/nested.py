"""Sums within sums that SymPy can be trusted to write out."""

from typing import Any

import sympy as sp

from exactmarkov.algebra.summation.terms import outer_term


class NestedSum(sp.Sum):  # type: ignore[misc]
    """SymPy's ``Sum``, whose ``doit`` works from the outside in.

    SymPy seeks a closed form of the inner sum first, with the outer index as a symbol. That can take minutes, and the
    form can have poles inside the range.
    """

    def doit(self, **hints: Any) -> sp.Expr:
        """The terms added up, if the limits are numbers."""
        index, first, last = self.limits[-1]
        if not (first.is_Integer and last.is_Integer):
            return self
        term = outer_term(self)
        points = range(min(first, last + 1), max(first, last + 1))
        total = sp.Add(*(term.subs(index, k).doit(**hints) for k in points))
        return total if first <= last else -total


def with_nested_sums(expr: sp.Expr) -> sp.Expr:
    """The expression with :class:`NestedSum` for each sum of sums or of products."""
    if not expr.has(sp.Sum):
        return expr
    parts = map(with_nested_sums, expr.args)
    is_nested = isinstance(expr, sp.Sum) and (expr.limits[1:] or expr.function.has(sp.Sum, sp.Product))
    return NestedSum(*parts) if is_nested else expr.func(*parts)


def with_plain_sums(expr: sp.Expr) -> sp.Expr:
    """The expression with SymPy's own sums, as text that is read back has."""
    return expr.replace(NestedSum, sp.Sum)
