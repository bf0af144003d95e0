"""Closed forms in a time: conjugate powers as waves, and the first steps apart from the formula for the rest."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

import sympy as sp

from exactmarkov.algebra.fields import lowest_terms
from exactmarkov.algebra.numerics import exactly
from exactmarkov.algebra.regions import constant_sign
from exactmarkov.errors import ExactMarkovError
from exactmarkov.notation.writer import parts_of

_MOST_EARLY_STEPS = 4
_MOST_TERMS_PAIRED = 200


def is_exponential(factor: sp.Expr) -> bool:
    """Whether a factor is a power of e, or has a formula for its exponent."""
    return isinstance(factor, sp.exp) or bool(factor.is_Pow and not factor.exp.is_number)


def in_real_form(expr: sp.Basic) -> sp.Basic:
    """Each pair a·zⁿ + b·z̄ⁿ as |z|ⁿ((a + b) cos nθ + i(a - b) sin nθ), where that removes i."""
    if not isinstance(expr, sp.Expr) or not any(part is sp.I for part in parts_of([expr])):
        return expr
    if not expr.is_Add or len(expr.args) > _MOST_TERMS_PAIRED:
        is_product = expr.is_Mul and any(part.is_Add for part in expr.args)
        return sp.Mul(*map(in_real_form, expr.args)) if is_product else expr
    with suppress(ExactMarkovError, ZeroDivisionError):
        waves: dict[tuple[sp.Expr, sp.Expr], list[tuple[int, sp.Expr]]] = {}
        for term in expr.args:
            size, angle, weight = _polar(term)
            turn = -1 if angle.could_extract_minus_sign() else 1
            waves.setdefault((size, angle * turn), []).append((turn, weight))
        terms = []
        for (size, angle), weights in waves.items():
            cosine = lowest_terms(sp.Add(*(weight for _, weight in weights)))
            sine = lowest_terms(sp.Add(*(sp.I * turn * weight for turn, weight in weights))) if angle else 0
            terms.append(size * (cosine * sp.cos(angle) + sine * sp.sin(angle)))
        if not (real := sp.Add(*terms)).has(sp.I) and any(angle for _, angle in waves):
            return real
    return expr


def _polar(term: sp.Expr) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """A term as size · exp(i · angle) · weight."""
    size, angle, weight = sp.S.One, sp.S.Zero, sp.S.One
    for factor in sp.Mul.make_args(term):
        if not is_exponential(factor):
            weight *= factor
        elif not factor.has(sp.I):
            size *= factor
        elif isinstance(factor, sp.exp):
            real, imaginary = sp.expand_mul(factor.exp).as_independent(sp.I, as_Add=True)
            size, angle = size * sp.exp(real), angle + sp.expand_mul(imaginary / sp.I)
        elif factor.base.is_number and not factor.exp.has(sp.I):
            real, imaginary = factor.base.as_real_imag()
            radius = sp.sqrt(lowest_terms(real**2 + imaginary**2))
            size *= radius**factor.exp
            angle += (constant_sign(imaginary) or 1) * sp.acos(real / radius) * factor.exp
        else:
            weight *= factor
    return size, angle, weight


def early_steps(expressions: Iterable[sp.Basic]) -> tuple[sp.Symbol, int] | None:
    """The time n and the number m, if all Kronecker deltas are at n < m, and those steps are few."""
    deltas = [sorted(p.args, key=lambda x: x.is_Integer is True) for p in parts_of(expressions) if _is_delta(p)]
    times = {time for time, _ in deltas}
    if len(times) != 1 or not all(t.is_Symbol and k.is_Integer and 0 <= k < _MOST_EARLY_STEPS for t, k in deltas):
        return None
    return times.pop(), max(int(step) for _, step in deltas) + 1


def _is_delta(part: sp.Basic) -> bool:
    return isinstance(part, sp.KroneckerDelta)


def split_early(expressions: Sequence[sp.Basic]) -> tuple[sp.Symbol, list[sp.Expr], list[list[sp.Expr]]] | None:
    """The time, the formulas from step m on, and the values at each step before m. None if they are best left whole."""
    found = early_steps(expressions)
    if found is None or not all(isinstance(expr, sp.Expr) for expr in expressions):
        return None
    time, count = found
    parts = list(parts_of(expressions))
    if any(map(_resists_substitution, parts)):
        return None
    with suppress(ExactMarkovError, ZeroDivisionError):
        early = [[value_at(expr, {time: sp.Integer(step)}) for expr in expressions] for step in range(count)]
        zeros = {part: sp.S.Zero for part in parts if _is_delta(part)}
        return time, [expr.xreplace(zeros) for expr in expressions], early
    return None


def joined_early(cases: Sequence[tuple[sp.Expr, sp.Basic]]) -> sp.Expr | None:
    """The inverse of :func:`split_early`: a formula for n ≥ m and the values at 0 … m - 1, as one expression."""
    (general, later), *firsts = cases
    if not (isinstance(later, sp.Ge) and later.lhs.is_Symbol and later.rhs == len(firsts) <= _MOST_EARLY_STEPS):
        return None
    time = later.lhs
    parts = list(parts_of(value for value, _ in cases))
    if any(map(_resists_substitution, parts)):
        return None
    if any(not isinstance(when, sp.Eq) or when.args != (time, k) for k, (_, when) in enumerate(firsts)):
        return None
    if any(isinstance(part, sp.Function) and not part.has(time) and part.func is not sp.acos for part in parts):
        return None
    if any(value.has(time) for value, _ in firsts) or not all(_grows_slowly(p, time) for p in parts):
        return None
    with suppress(ExactMarkovError, ZeroDivisionError):
        gaps = [lowest_terms(value - value_at(general, {time: sp.Integer(k)})) for k, (value, _) in enumerate(firsts)]
        return sp.Add(general, *(gap * sp.KroneckerDelta(time, k) for k, gap in enumerate(gaps)))
    return None


def _grows_slowly(part: sp.Basic, time: sp.Symbol) -> bool:
    """Whether a part is of the kind that closed forms have, whose value at an early step is never huge."""
    if isinstance(part, sp.Add | sp.Mul | sp.Symbol | sp.sin | sp.cos | sp.RootSum) or not part.has(time):
        return True
    if not part.is_Pow:
        return False
    shift = part.exp - time if part.base != time else part.exp
    return bool(shift.is_Integer and abs(shift) < 100 and (part.base == time or not part.base.has(time)))


def _resists_substitution(part: sp.Basic) -> bool:
    is_slow_root_sum = isinstance(part, sp.RootSum) and bool(part.poly.free_symbols_in_domain)
    return is_slow_root_sum or isinstance(part, sp.Sum | sp.Product | sp.Piecewise)


def value_at(expr: sp.Expr, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """The value at one step, in lowest terms."""
    value = exactly(expr, values)
    if value.has(sp.zoo, sp.nan, sp.oo, -sp.oo):
        raise ZeroDivisionError
    return lowest_terms(value)
