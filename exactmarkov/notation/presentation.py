"""Formulas made ready for the page: real, abbreviated, with the first steps and a common divisor set apart."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy as sp

from exactmarkov.notation import naming
from exactmarkov.notation.closed_forms import in_real_form, is_exponential, split_early
from exactmarkov.notation.denominators import taken_out
from exactmarkov.notation.shapes import Grid
from exactmarkov.notation.writer import parts_of, root_symbol, symbols_of

_MOST_SYMBOLS_IN_A_DOMAIN = 4


@dataclass
class Presentation:
    """The values are ``entries`` over ``divisor``, from step ``len(early)`` of ``time`` on."""

    entries: list[Any]
    conditions: sp.Basic = sp.true
    divisor: sp.Expr | None = None
    definitions: dict[sp.Symbol, sp.Basic] = field(default_factory=dict)
    """The names made up here. Each stands for an expression, or for the polynomial of a root sum."""
    time: sp.Symbol | None = None
    early: list[list[sp.Expr]] = field(default_factory=list)
    """The values at each of the first steps."""
    symbols: set[sp.Symbol] = field(default_factory=set)

    @property
    def polynomials(self) -> dict[sp.Poly, sp.Symbol]:
        """The name of each named polynomial."""
        return {value: name for name, value in self.definitions.items() if isinstance(value, sp.Poly)}

    @property
    def values(self) -> list[sp.Basic]:
        """The first entry, and its values at the first steps."""
        return [self.entries[0], *(step[0] for step in self.early)]

    @property
    def steps(self) -> list[sp.Basic]:
        """The condition on the time for the entries, then for each of the first steps."""
        firsts = [sp.Eq(self.time, k, evaluate=False) for k in range(len(self.early))]
        return [sp.Ge(self.time, len(self.early), evaluate=False), *firsts] if firsts else []


def presented(
    entries: Sequence[Any], where: Any, *, names: bool, polynomials: bool, grid: Grid | None = None, source: Any = None
) -> Presentation:
    """``names`` allows δ and Z, and ``polynomials`` allows χ. A closed form states the domain of its ``source``."""
    conditions = grid.conditions if grid else sp.true
    shown = Presentation(list(entries), conditions)
    parts = list(parts_of(entries))
    shown.symbols = {part for part in parts if part.is_Symbol and not part.is_Dummy}
    if any(part is sp.I for part in parts):
        shown.entries = [in_real_form(entry) for entry in entries]
    if any(isinstance(part, sp.KroneckerDelta) for part in parts) and (split := split_early(shown.entries)):
        shown.time, shown.entries, shown.early = split
    is_timed = any(map(is_exponential, parts))
    abbreviations = None if where is None else abbreviations_of(where, shown.symbols | symbols_of([conditions]))
    own = set(abbreviations.definitions if abbreviations else ())
    if is_timed and len(shown.symbols) <= _MOST_SYMBOLS_IN_A_DOMAIN + 1:
        domain = getattr(source, "conditions", conditions)
        conditions = shown.conditions = conditions if symbols_of([domain]) & own else domain
    shown.symbols |= own | symbols_of([conditions])
    plain = shown.entries
    if abbreviations:
        shown.entries = [abbreviations.applied(entry) for entry in plain]
        shown.early = [[abbreviations.applied(entry) for entry in step] for step in shown.early]
        shown.conditions = abbreviations.applied(conditions)
    in_title = map(sp.Symbol, re.findall(r"\b\w\b", grid.title if grid else ""))
    namer = naming.Namer({*shown.symbols, root_symbol(shown.symbols), *in_title})
    if names:
        if is_timed:
            _name_closed_form(shown, namer)
        _name_denominators(shown, namer)
    if polynomials and any(isinstance(part, sp.RootSum) for part in parts):
        sums = (part for part in naming.free_parts(shown.entries) if isinstance(part, sp.RootSum))
        namer.named(sorted({part.poly for part in sums}, key=lambda p: (p.degree(), str(p))), "chi", "psi", "f")
    shown.definitions = namer.definitions
    shown.symbols |= namer.definitions.keys()
    return shown


def abbreviations_of(where: Any, symbols: set[sp.Symbol]) -> Any:
    """The names that ``where`` defines, for formulas in these symbols."""
    from exactmarkov.notation.abbreviations import Abbreviations  # Most results never need the algebra.

    return Abbreviations(where, symbols)


def _name_closed_form(shown: Presentation, namer: naming.Namer) -> None:
    parts = naming.free_parts(shown.entries)
    powers = naming.compound_powers(parts)
    eigenvalues = namer.named(naming.in_reading_order(base for base, _ in powers.values()), "delta", "rho", "r")
    changes = {
        power: sp.exp(eigenvalues[base] * time) if isinstance(power, sp.exp) else eigenvalues[base] ** time
        for power, (base, time) in powers.items()
    }
    changes |= namer.named(naming.angles(parts), "theta", "phi")
    shown.entries = naming.replaced(shown.entries, changes)
    if len(eigenvalues) == 1 and (base := next(iter(eigenvalues))).free_symbols and base.is_rational_function():
        # One eigenvalue also shortens the weights: 1 - p₁ + p₀ is 1 - δ. Several would mix unreadably.
        name = eigenvalues[base]
        abbreviations = abbreviations_of({name: base}, shown.symbols)
        shown.entries = [abbreviations.applied(entry) for entry in shown.entries]
    earlier = dict(namer.definitions)
    roots = namer.named(naming.radicands(naming.free_parts(shown.entries)), "Delta", "D")
    shown.entries = naming.replaced(shown.entries, roots)
    namer.definitions.update(zip(earlier, naming.replaced(earlier.values(), roots)))


def _name_denominators(shown: Presentation, namer: naming.Namer) -> None:
    if all(isinstance(entry, sp.Expr) for entry in shown.entries) and (found := taken_out(shown.entries)):
        divisor, shown.entries = found
        is_short = divisor.is_Add and len(divisor.args) == 2 and len(list(parts_of([divisor]))) <= 4
        shown.divisor = divisor if is_short else namer.named([divisor], "Z", "D", "W")[divisor]
    sums = namer.named(naming.repeated_denominators(shown.entries), "Z", "D", "W")
    shown.entries = naming.replaced(shown.entries, sums)
