"""An expression in the order, grouping and signs that an author would choose.

Only the structure is read: nothing is expanded, factored or cancelled, so the time is close to linear.
"""

from collections.abc import Iterable, Sequence
from math import gcd, lcm
from operator import itemgetter
from typing import Any

import sympy as sp

from exactmarkov.notation.terms import EXPONENTIAL, FUNCTION_DEGREE, SUM, WAVE, Key, Power, Term, Terms, key_of

_ONE = sp.S.One
_LARGEST_POWER_MULTIPLIED_OUT = 64


class Arranger:
    """Arranges expressions, and remembers their shared parts. With ``gather=False`` no terms are collected."""

    def __init__(self, *, gather: bool = True) -> None:
        self._gather = gather
        self._sums: dict[sp.Expr, Term] = {}
        self._keys: dict[Power, Key] = {}
        self._letters: dict[sp.Expr, tuple[tuple[Any, ...], float, Power]] = {}
        self._monomials: dict[int, tuple[float, tuple[Any, ...], tuple[Power, ...]]] = {}
        """By the identity of a monomial's factors: its degree, its names, and the factors, to keep them alive."""

    def term(self, expr: sp.Expr) -> Term:
        """Any expression as one term. A sum is a term whose only factor is :class:`Terms`."""
        return self._sum(expr) if expr.is_Add else self._signed(self._product(expr), alone=True)

    def _monomial(self, expr: sp.Expr) -> Term | None:
        """A number times powers of symbols. Long polynomials spend their time here."""
        factors = expr.args if expr.is_Mul else (expr,)
        number = factors[0] if factors[0].is_Rational else _ONE
        letters = []
        for factor in factors[1:] if number is factors[0] else factors:
            if (letter := self._letters.get(factor) or self._letter(factor)) is None:
                return None
            letters.append(letter)
        letters.sort(key=itemgetter(0))
        names, degrees, above = zip(*letters) if letters else ((), (), ())
        self._monomials[id(above)] = sum(degrees), names, above
        return Term(number.p, number.q, above)

    def _letter(self, factor: sp.Expr) -> tuple[tuple[Any, ...], float, Power] | None:
        power = Power(*_base_and_exponent(factor))
        if power.base.is_Symbol and power.exponent.is_Integer and power.exponent.p > 0:
            self._letters[factor] = self._names(Term(1, 1, (power,)))[0], _weight(power), power
        return self._letters.get(factor)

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
        if len(powers) < 2:
            return tuple(powers)
        if sum(isinstance(power.base, Terms) for power in powers) < 2:
            return tuple(sorted(powers, key=self._key))
        # A complement follows its symbol: π(1 - π)(1 + δ).
        complements = {(Term(1), Term(-1, 1, (Power(base),))) for base, _ in powers if _is_symbol(base)}

        def key(power: Power) -> tuple[Any, ...]:
            is_complement = (
                isinstance(power.base, Terms) and len(power.base.terms) == 2 and power.base.terms in complements
            )
            return self._key(power).place, not is_complement, self._key(power)

        return tuple(sorted(powers, key=key))

    def _key(self, power: Power) -> Key:
        if isinstance(power.base, Terms):
            terms = power.base.terms
            degree = max(map(self._degree, terms))
            order = (len(terms), degree, *((self._names(term), term.top < 0, abs(term.top)) for term in terms[:4]))
            return Key(WAVE if power.is_wave else SUM, degree, ("", order), False)
        if power not in self._keys:
            self._keys[power] = key_of(power)
        return self._keys[power]

    def _is_monomial(self, term: Term) -> bool:
        return not term.below and id(term.above) in self._monomials

    def _stands_apart(self, term: Term) -> bool:
        return not self._is_monomial(term) and any(power.stands_apart for power in term.above)

    def _degree(self, term: Term) -> float:
        if self._is_monomial(term):
            return self._monomials[id(term.above)][0]
        return sum(self._key(power).degree * _weight(power) for power in term.above + term.below)

    def _names(self, term: Term) -> tuple[Any, ...]:
        if self._is_monomial(term):
            return self._monomials[id(term.above)][1]
        keys = [(self._key(power), power) for power in term.above + term.below]
        keys.sort(key=lambda pair: pair[0].place != EXPONENTIAL)
        return tuple((key.place, key.order, -_weight(power)) for key, power in keys)

    def _sum(self, expr: sp.Expr) -> Term:
        if expr not in self._sums:
            terms = [self._monomial(part) or self._summand(part) for part in expr.args]
            self._sums[expr] = self._gathered(terms) if self._gather else Term(1, 1, (Power(self._ordered(terms)),))
        return self._sums[expr]

    def _summand(self, expr: sp.Expr) -> Term:
        return self._sum(expr) if expr.is_Add else self._signed(self._product(expr))

    def _gathered(self, terms: list[Term]) -> Term:
        """Terms with the same exponential become one: 1 - (1 + t)e^(-t)."""
        groups: dict[tuple[Power, ...], list[Term]] = {}
        for term in terms:
            shared = () if self._is_monomial(term) else tuple(power for power in term.above if power.is_exponential)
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
        if sum(not (t.above or t.below) for t in terms) > 1 or any(map(self._stands_apart, terms)):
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
            if not self._is_monomial(term) and any(power.is_exponential for power in term.above):
                return direction * 2 * FUNCTION_DEGREE**2, False, self._names(term)
            return direction * degree, degree == 1 and (term.top < 0) != has_constant, self._names(term)

        terms.sort(key=key)
        if not any(map(self._stands_apart, terms)) or len(terms) == 2:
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
            taken_away = -sum(other.top for other in terms if other.top < 0)
            if not is_complement and taken_away > (0 if power in term.above else first.top):
                choices.append(power)
        return self._flipped(term, choices[0]) if choices else term


def _base_and_exponent(factor: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    return factor.args if factor.is_Pow else (factor, _ONE)


def _is_symbol(base: Any) -> bool:
    return isinstance(base, sp.Symbol)


def _weight(power: Power) -> float:
    exponent = power.exponent
    return min(exponent.p, 10**9 * exponent.q) / exponent.q if exponent.is_Rational and power.base is not sp.E else 1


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
