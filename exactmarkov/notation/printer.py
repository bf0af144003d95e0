"""Expressions and conditions as text and LaTeX, with the terms of a sum in the order an author would choose."""

from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter
from sympy.printing.str import StrPrinter

from exactmarkov.algebra.expressions import digits_of

_LATEX_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
    }
)


def _ordered_terms(expr: sp.Expr) -> list[sp.Expr]:
    """Lowest degree first, and a subtracted term next to the constant: 1 - p1 + p0."""
    has_constant = bool(expr.as_coeff_Add()[0] > 0)

    def key(term: sp.Expr) -> tuple[Any, ...]:
        powers = [factor.as_base_exp() for factor in sp.Mul.make_args(term) if not factor.is_Rational]
        degree = sum(power if base.is_Symbol and power.is_Rational else 1000 for base, power in powers)
        return degree, term.could_extract_minus_sign() != has_constant, str(term.as_coeff_Mul()[1])

    terms = sorted(expr.args, key=key)
    first = next((term for term in terms if not term.could_extract_minus_sign()), terms[0])
    return [first, *(term for term in terms if term is not first)]


class _TextPrinter(StrPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return _ordered_terms(expr)

    def _print_Integer(self, number: sp.Integer) -> str:
        return digits_of(number.p)

    def _print_Rational(self, number: sp.Rational) -> str:
        return f"{digits_of(number.p)}/{digits_of(number.q)}"

    def _print_Relational(self, relation: sp.Rel) -> str:
        return f"{self._print(relation.lhs)} {relation.rel_op.replace('==', '=')} {self._print(relation.rhs)}"

    def _print_And(self, condition: sp.And) -> str:
        return " and ".join(f"({self._print(p)})" if p.func is sp.Or else self._print(p) for p in condition.args)

    def _print_Or(self, condition: sp.Or) -> str:
        return " or ".join(f"({self._print(p)})" if p.func is sp.And else self._print(p) for p in condition.args)


class _LatexPrinter(LatexPrinter):  # type: ignore[misc]
    def _as_ordered_terms(self, expr: sp.Expr, order: Any = None) -> list[sp.Expr]:
        return _ordered_terms(expr)

    def _print_Rational(self, number: sp.Rational) -> str:
        if number.q == 1:
            return digits_of(number.p)
        return ("-" if number.p < 0 else "") + rf"\frac{{{digits_of(abs(number.p))}}}{{{digits_of(number.q)}}}"


def to_text(expr: sp.Basic) -> str:
    """Readable text."""
    return str(_TextPrinter().doprint(expr)).replace("**", "^")


def to_latex(expr: sp.Basic) -> str:
    """LaTeX for mathematics mode."""
    return str(_LatexPrinter().doprint(expr))


def label_latex(label: object) -> str:
    """A state's label for mathematics mode. Whatever it holds, it stays text."""
    return str(label) if isinstance(label, int) else rf"\text{{{str(label).translate(_LATEX_ESCAPES)}}}"
