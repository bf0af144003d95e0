"""The parts of a formula that an author would name: eigenvalues, angles, radicands and long denominators."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import count

import sympy as sp

from exactmarkov.notation.closed_forms import is_exponential
from exactmarkov.notation.denominators import sums_below
from exactmarkov.notation.names import canonical_name
from exactmarkov.notation.printer import to_text
from exactmarkov.notation.writer import parts_of, symbols_of

_LONG_SUM = 4


class Namer:
    """Hands out names that no symbol has, and keeps their definitions."""

    def __init__(self, symbols: Iterable[sp.Symbol]) -> None:
        self._taken = {canonical_name(symbol.name) for symbol in symbols}
        self.definitions: dict[sp.Symbol, sp.Basic] = {}

    def named(self, values: Sequence[sp.Basic], *letters: str) -> dict[sp.Basic, sp.Symbol]:
        """δ for one value, or δ₁, δ₂, … for several. The first letter that is wholly free is used."""
        letter = next((x for x in letters if all(name.rstrip("0123456789") != x for name in self._taken)), None)
        numbered = (name for k in count(1) if (name := f"{letter or letters[0]}{k}") not in self._taken)
        names = [letter] if letter and len(values) == 1 else [name for _, name in zip(values, numbered)]
        self._taken.update(names)
        found = dict(zip(values, map(sp.Symbol, names)))
        self.definitions.update({symbol: value for value, symbol in found.items()})
        return found


def replaced(expressions: Iterable[sp.Basic], changes: Mapping[sp.Basic, sp.Basic]) -> list[sp.Basic]:
    """Like ``xreplace``, but shared parts are visited once, and roots of polynomials are not rebuilt."""
    done = dict(changes)

    def visit(expr: sp.Basic) -> sp.Basic:
        if expr not in done and expr.args and not isinstance(expr, sp.RootSum | sp.CRootOf | sp.Sum | sp.Product):
            arguments = tuple(map(visit, expr.args))
            done[expr] = expr if all(a is b for a, b in zip(arguments, expr.args)) else expr.func(*arguments)
        return done.get(expr, expr)

    return [visit(expr) if changes and isinstance(expr, sp.Basic) else expr for expr in expressions]


def free_parts(expressions: Iterable[sp.Basic]) -> list[sp.Basic]:
    """The parts outside sums and products over an index: only these can be defined apart from the formula."""
    return list(parts_of(expressions, stop_at=(sp.RootSum, sp.Sum, sp.Product)))


def compound_powers(parts: Iterable[sp.Basic]) -> dict[sp.Expr, tuple[sp.Expr, sp.Expr]]:
    """Each δⁿ or exp(δt) whose δ is too long to repeat, with that δ and the time."""
    found = {}
    for part in parts:
        if isinstance(part, sp.exp):
            time = next((s for s in sorted(symbols_of(part.args), key=_time_first) if _is_factor(s, part.exp)), None)
            if time is not None:
                rate = sp.Add(*(term / time for term in sp.Add.make_args(part.exp)))
                if _has_root(rate) or any(p.is_Add and len(p.args) >= _LONG_SUM for p in parts_of([rate])):
                    found[part] = rate, time
        elif is_exponential(part) and _is_compound(part.base):
            found[part] = part.args
    return found


def _time_first(symbol: sp.Symbol) -> tuple[bool, str]:
    return symbol.name != "t", symbol.name


def _is_factor(symbol: sp.Symbol, expr: sp.Expr) -> bool:
    return all(symbol in sp.Mul.make_args(t) and not (t / symbol).has(symbol) for t in sp.Add.make_args(expr))


def _has_root(expr: sp.Expr) -> bool:
    parts = list(parts_of([expr]))
    return any(p.is_Add for p in parts) and any(p.is_Pow and not p.exp.is_Integer for p in parts)


def _is_compound(base: sp.Expr) -> bool:
    sums = [part for part in parts_of([base]) if part.is_Add]
    return bool(sums) and (_has_root(base) or len(symbols_of([base])) > 1 or any(len(s.args) > 2 for s in sums))


def in_reading_order(values: Iterable[sp.Expr]) -> list[sp.Expr]:
    """Distinct values, short ones first, and a + √b before a - √b."""
    texts = {value: to_text(value) for value in values}
    return sorted(texts, key=lambda value: (len(texts[value].lstrip("-")), texts[value]))


def angles(parts: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The inverse cosines and tangents inside waves."""
    inside = free_parts(part.args[0] for part in parts if isinstance(part, sp.sin | sp.cos))
    return in_reading_order(part for part in inside if isinstance(part, sp.acos | sp.asin | sp.atan | sp.atan2))


def radicands(parts: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The sums with symbols under square roots, unless they are very short."""
    bases = (part.base for part in parts if part.is_Pow and part.exp.is_Rational and part.exp.q == 2)
    return in_reading_order(b for b in bases if not b.is_number and sum(1 for _ in parts_of([b])) > 4)


def repeated_denominators(entries: Iterable[sp.Basic]) -> list[sp.Expr]:
    """The long sums that several terms divide by."""
    terms = (term for entry in entries if isinstance(entry, sp.Expr) for term in sp.Add.make_args(entry))
    uses = Counter(base for term in terms if not term.is_Rational for base in sums_below(term))
    return [base for base, times in uses.items() if times > 1 and len(base.args) * times >= 3 * _LONG_SUM]
