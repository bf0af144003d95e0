"""An expression in the order, grouping and signs that an author would choose.

Only the structure is read: nothing is expanded, factored or cancelled, so the time is close to linear.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import gcd, lcm
from typing import Any, NamedTuple

import sympy as sp

from exactmarkov.notation.names import GREEK, canonical_name, split_name

_ONE = sp.S.One
_COUNTING_LETTERS = frozenset("ijkmnKMN")
_LARGEST_POWER_MULTIPLIED_OUT = 64
# The places of factors in a product, from left to right.
_NUMBER, _CONSTANT, _COUNT, _GREEK, _LATIN, _PI, _SUM, _TIME, _CALL, _EXPONENTIAL, _WAVE, _OPERATOR = range(12)
_FUNCTION_DEGREE = 1000


class Power(NamedTuple):
    """A factor. The base is a SymPy expression or :class:`Terms`."""

    base: Any
    exponent: sp.Expr = _ONE

    @property
    def is_exponential(self) -> bool:
        """Whether it is a power of e, or has a formula for its exponent."""
        return self.base is sp.E or not self.exponent.is_Rational

    @property
    def is_wave(self) -> bool:
        """Whether it is a sine or a cosine, or a sum that holds one."""
        if isinstance(self.base, Terms):
            return any(isinstance(power.base, sp.sin | sp.cos) for term in self.base.terms for power in term.above)
        return isinstance(self.base, sp.sin | sp.cos)

    @property
    def stands_apart(self) -> bool:
        """Whether it is written after its coefficient, as in (3/5)(-1/6)ⁿ, and not above the fraction bar."""
        return self.is_exponential or self.is_wave or isinstance(self.base, sp.RootSum | sp.Sum | sp.KroneckerDelta)


class Term(NamedTuple):
    """``top/bottom`` times the factors above the bar, over those below it."""

    top: int
    bottom: int = 1
    above: tuple[Power, ...] = ()
    below: tuple[Power, ...] = ()

    def negated(self) -> "Term":
        """The term with the other sign."""
        return Term(-self.top, self.bottom, self.above, self.below)


@dataclass(frozen=True)
class Terms:
    """A sum, in order."""

    terms: tuple[Term, ...]


class _Key(NamedTuple):
    place: int
    degree: float
    order: tuple[Any, ...]
    is_large: bool
    """Whether it is likely to exceed 1, as a count does. Sums of these are written n - 1, not 1 - n."""


class Arranger:
    """Arranges expressions, and remembers their shared parts. With ``gather=False`` no terms are collected."""

    def __init__(self, *, gather: bool = True) -> None:
        self._gather = gather
        self._sums: dict[sp.Expr, Term] = {}
        self._keys: dict[Power, _Key] = {}

    def term(self, expr: sp.Expr) -> Term:
        """Any expression as one term. A sum is a term whose only factor is :class:`Terms`."""
        return self._sum(expr) if expr.is_Add else self._signed(self._product(expr), alone=True)

    def _product(self, expr: sp.Expr) -> Term:
        top, bottom, powers, geometric = 1, 1, [], []
        factors = list(sp.Mul.make_args(expr))
        for factor in factors:
            if factor.is_Symbol:
                powers.append((Power(factor), 1))
            elif factor.is_Rational:
                top, bottom = top * factor.p, bottom * factor.q
            elif factor.is_Mul:
                factors.extend(factor.args)
            elif factor.is_Number and factor.is_extended_negative:
                top = -top
                powers.append((Power(-factor), 1))
            else:
                base, exponent = factor.as_base_exp() if isinstance(factor, sp.exp) else _base_and_exponent(factor)
                if base is sp.E:
                    powers.append((Power(base, exponent), 1))
                elif not exponent.is_Rational:
                    geometric.append(Power(base, exponent))
                elif base.is_Add and exponent.is_Integer and 0 < abs(exponent.p) <= _LARGEST_POWER_MULTIPLIED_OUT:
                    inner, size = self._oriented(self._sum(base)), abs(exponent.p)
                    up, down = (inner.top, inner.bottom)[:: 1 if exponent.p > 0 else -1]
                    top, bottom = top * up**size, bottom * down**size
                    for part, side in (inner.above, 1), (inner.below, -1):
                        powers += [(Power(b, e * size), side if exponent.p > 0 else -side) for b, e in part]
                else:
                    powers.append((Power(base, exponent), 1) if exponent.p >= 0 else (Power(base, -exponent), -1))
        for power in _one_base_per_exponent(geometric) if geometric else ():
            is_below = not power.base.is_number and power.exponent.as_coeff_Mul()[0].is_negative
            powers.append((Power(power.base, -power.exponent), -1) if is_below else (power, 1))
        if bottom != 1 and len(factors) > 1:
            shared = gcd(top, bottom) * (1 if bottom > 0 else -1)
            top, bottom = top // shared, bottom // shared
        above, below = ([power for power, side in powers if side == wanted] for wanted in (1, -1))
        return Term(top, bottom, self._in_order(above), self._in_order(below))

    def _in_order(self, powers: Sequence[Power]) -> tuple[Power, ...]:
        return tuple(sorted(powers, key=self._key) if len(powers) > 1 else powers)

    def _key(self, power: Power) -> _Key:
        if isinstance(power.base, Terms):
            terms = power.base.terms
            degree = max(map(self._degree, terms))
            order = (len(terms), degree, *((self._names(term), term.top < 0, abs(term.top)) for term in terms[:4]))
            return _Key(_WAVE if power.is_wave else _SUM, degree, ("", order), False)
        if power not in self._keys:
            self._keys[power] = _key_of(power)
        return self._keys[power]

    def _degree(self, term: Term) -> float:
        return sum(self._key(power).degree * _weight(power) for power in term.above + term.below)

    def _names(self, term: Term) -> tuple[Any, ...]:
        keys = [(self._key(power), power) for power in term.above + term.below]
        keys.sort(key=lambda pair: pair[0].place != _EXPONENTIAL)
        return tuple((key.place, key.order, -_weight(power)) for key, power in keys)

    def _sum(self, expr: sp.Expr) -> Term:
        if expr not in self._sums:
            terms = [self._sum(part) if part.is_Add else self._signed(self._product(part)) for part in expr.args]
            self._sums[expr] = self._gathered(terms) if self._gather else Term(1, 1, (Power(self._ordered(terms)),))
        return self._sums[expr]

    def _gathered(self, terms: list[Term]) -> Term:
        """Terms with the same exponential become one: 1 - (1 + t)e^(-t)."""
        groups: dict[tuple[Power, ...], list[Term]] = {}
        for term in terms:
            shared = tuple(power for power in term.above if power.is_exponential)
            rest = term._replace(above=tuple(p for p in term.above if not p.is_exponential)) if shared else term
            groups.setdefault(shared, []).append(rest)
        if list(groups) == [()]:
            return self._factored(terms)
        weights = {shared: self._signed(self._oriented(self._factored(group))) for shared, group in groups.items()}
        shapes = {(weight.above, weight.below) for weight in weights.values()}
        if len(weights) > 1 and len(shapes) == 1 and any(shape := shapes.pop()):
            inner = [Term(weight.top, weight.bottom, shared) for shared, weight in weights.items()]
            return self._times(self._oriented(self._without_content(inner)), *shape)
        merged = [*groups.get((), ()), *(self._times(weight, shared) for shared, weight in weights.items() if shared)]
        return merged[0] if len(merged) == 1 else Term(1, 1, (Power(self._ordered(merged)),))

    def _times(self, term: Term, above: tuple[Power, ...], below: tuple[Power, ...] = ()) -> Term:
        return term._replace(above=self._in_order(term.above + above), below=self._in_order(term.below + below))

    def _factored(self, terms: list[Term]) -> Term:
        """A sum with what its terms plainly share taken out: (1 + p)/2, -(λ + μ)t."""
        if len(terms) == 1:
            return terms[0]
        if sum(not (t.above or t.below) for t in terms) > 1 or any(p.stands_apart for t in terms for p in t.above):
            return Term(1, 1, (Power(self._ordered(terms)),))
        shared = {base: exponent for base, exponent in terms[0].above if _is_symbol(base) and exponent.is_Integer}
        for term in terms:
            if shared:
                shared = {b: min(e, shared[b]) for b, e in term.above if _is_symbol(b) and b in shared and e.is_Integer}
        below = terms[0].below if all(term.below == terms[0].below for term in terms) else ()
        if not shared and not below:
            return self._without_content(terms)
        rest = [Term(t.top, t.bottom, _divided(t.above, shared), () if below else t.below) for t in terms]
        inner = self._oriented(self._without_content(rest))
        return self._signed(self._times(inner, tuple(Power(*pair) for pair in shared.items()), below), alone=True)

    def _without_content(self, terms: list[Term]) -> Term:
        top, bottom = gcd(*(term.top for term in terms)) or 1, lcm(*(term.bottom for term in terms))
        bottoms = {term.bottom for term in terms}
        if any(term.below for term in terms) or (bottom > 1 and (1 in bottoms or bottom not in bottoms)):
            top = bottom = 1
        if all(term.top < 0 for term in terms):
            top = -top
        if bottom > 1:
            terms = [Term(t.top * (bottom // t.bottom), 1, t.above, t.below) for t in terms]
        if top != 1:
            terms = [Term(t.top // top, t.bottom, t.above, t.below) for t in terms]
        return Term(top, bottom, (Power(self._ordered(terms)),))

    def _descends(self, terms: Sequence[Term]) -> bool:
        return all(self._key(power).is_large for term in terms for power in term.above + term.below)

    def _ordered(self, terms: Iterable[Term]) -> Terms:
        """Lowest degree first, a subtracted symbol next to the constant, and a positive start: 1 - p₁ + p₀."""
        terms = list(terms)
        direction = -1 if self._descends(terms) else 1
        has_constant = direction > 0 and any(term.top > 0 and not (term.above or term.below) for term in terms)

        def key(term: Term) -> tuple[Any, ...]:
            degree = self._degree(term)
            if any(power.is_exponential for power in term.above):
                return direction * 2 * _FUNCTION_DEGREE**2, False, self._names(term)
            return direction * degree, degree == 1 and (term.top < 0) != has_constant, self._names(term)

        terms.sort(key=key)
        if not any(power.stands_apart for term in terms for power in term.above) or len(terms) == 2:
            first = next((k for k, term in enumerate(terms) if term.top > 0), 0)
            terms.insert(0, terms.pop(first))
        return Terms(tuple(terms))

    def _preferred_sign(self, terms: Sequence[Term]) -> int:
        """1 for 1 - p and n - 1, -1 for their negatives, and 0 for p - q, which is as good as q - p."""
        if len(signs := {term.top > 0 for term in terms}) == 2:
            degrees = [self._degree(term) for term in terms]
            if max(degrees) < 1:
                return 0
            leading = max(degrees) if self._descends(terms) else min(degrees)
            signs = {term.top > 0 for term, degree in zip(terms, degrees) if degree == leading}
        return 0 if len(signs) == 2 else 1 if signs.pop() else -1

    def _oriented(self, term: Term) -> Term:
        for power in term.above:
            if isinstance(power.base, Terms) and self._preferred_sign(power.base.terms) < 0:
                term = self._flipped(term, power)
        return term

    def _flipped(self, term: Term, power: Power) -> Term:
        other = Power(self._ordered(part.negated() for part in power.base.terms), power.exponent)
        above, below = (tuple(other if p is power else p for p in side) for side in (term.above, term.below))
        return Term(term.top * (-1) ** power.exponent.p, term.bottom, above, below)

    def _signed(self, term: Term, *, alone: bool = False) -> Term:
        """A minus sign goes into a difference that reads as well the other way round: (2p - 1)/p."""
        if term.top >= 0:
            return term
        odd = [p for p in term.above + term.below if isinstance(p.base, Terms) and p.exponent.p % 2 and not p.is_wave]
        choices = [power for power in odd if not self._preferred_sign(power.base.terms)]
        for power in odd if alone else ():
            first, *others = terms = power.base.terms
            is_complement = first == Term(1) and all(other[:2] == (-1, 1) for other in others)
            if not is_complement and any(other.top < 0 for other in terms) and power in term.above:
                choices.append(power)
        return self._flipped(term, choices[0]) if choices else term


def _base_and_exponent(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return factor.args if factor.is_Pow else (factor, _ONE)  # type: ignore[no-any-return]


def _is_symbol(base: Any) -> bool:
    return isinstance(base, sp.Symbol)


def _weight(power: Power) -> float:
    exponent = power.exponent
    return min(exponent.p, 10**9 * exponent.q) / exponent.q if exponent.is_Rational and power.base is not sp.E else 1  # type: ignore[no-any-return]


def _divided(powers: tuple[Power, ...], shared: dict[sp.Symbol, sp.Expr]) -> tuple[Power, ...]:
    lowered = (Power(b, e - shared[b]) if _is_symbol(b) and b in shared else Power(b, e) for b, e in powers)
    return tuple(power for power in lowered if power.exponent != 0)


def _one_base_per_exponent(powers: list[Power]) -> list[Power]:
    """(-1)ⁿ 6⁻ⁿ as (-1/6)ⁿ. Only positive numbers move between bases, which is right for every exponent."""
    scales: dict[sp.Expr, sp.Expr] = {}
    others: dict[sp.Expr, list[sp.Expr]] = {}
    for base, exponent in powers:
        weight, rest = exponent.as_coeff_Mul(rational=True)
        is_small = weight.q == 1 or (weight.q == 2 and base.is_Rational and max(base.p, base.q) < 10**9)
        if base.is_Rational and base.p > 0 and is_small and abs(weight.p) <= 4:
            scales[rest] = scales.get(rest, _ONE) * base**weight
        else:
            others.setdefault(exponent, []).append(base)
    for exponent, scale in scales.items():
        bases = others.setdefault(exponent, [])
        if len(bases) == 1 and (bases[0].is_number or not scale.is_Integer):
            bases[0] *= scale
        else:
            bases.append(scale)
    return [Power(base, exponent) for exponent, bases in others.items() for base in bases]


def _key_of(power: Power) -> _Key:
    base, exponent = power
    if power.is_exponential:
        # The slowest decay comes first.
        rate = exponent.as_coeff_Mul()[0] if base is sp.E else abs(base) if base.is_Rational else sp.S.Zero
        size = float(rate) if rate.is_finite else 0.0
        order = ("", (-size, sp.default_sort_key(base), sp.default_sort_key(exponent)))
        return _Key(_EXPONENTIAL, _FUNCTION_DEGREE, order, base is not sp.E and size > 1)
    if base.is_Symbol:
        letter, subscript = split_name(canonical_name(base.name))
        is_count = letter in _COUNTING_LETTERS or bool(base.is_integer)
        place = _COUNT if is_count else _TIME if base.name == "t" else _GREEK if letter in GREEK else _LATIN
        return _Key(place, 1, (GREEK.get(letter, letter), (len(subscript), subscript)), is_count)
    order = (type(base).__name__, (sp.default_sort_key(base),) if not isinstance(base, sp.RootSum) else ())
    if base is sp.pi or base is sp.I:
        return _Key(_PI, 0.5, order, False)
    if base.is_Number:
        return _Key(_NUMBER, 0, order, False) if exponent == 1 else _Key(_CONSTANT, 0.1, order, False)
    if isinstance(base, sp.RootSum | sp.Sum | sp.Product | sp.Piecewise):
        return _Key(_OPERATOR, 4 * _FUNCTION_DEGREE**2, order, False)
    return _Key(_WAVE if power.is_wave else _CALL, _FUNCTION_DEGREE, order, False)
