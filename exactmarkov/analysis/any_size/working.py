"""The steps behind the formulas, for worked solutions."""

from dataclasses import dataclass

import sympy as sp

from exactmarkov.analysis.any_size.equilibrium import only_class
from exactmarkov.analysis.any_size.line import Line
from exactmarkov.analysis.any_size.questions import derived
from exactmarkov.core.birth_death import BirthDeathChain


@dataclass(frozen=True)
class Balance:
    """π(i) = weight/total, on the closed class first…last."""

    first: sp.Expr
    last: sp.Expr
    weight: sp.Expr
    """Π up(k)/down(k + 1) over first ≤ k < i."""
    total: sp.Expr
    """The sum of the weights."""


def balance(chain: BirthDeathChain) -> Balance:
    """The parts of the stationary distribution. Raises what ``stationary`` raises."""

    def weight(line: Line, state: sp.Expr) -> sp.Expr:
        members = only_class(line)
        return line.weight(members[0], state) if line.covers(*members, state) else sp.S.Zero

    first, last = (unguarded(derived(chain, lambda line, n=n: only_class(line)[n])[0]) for n in (0, 1))
    total = derived(chain, lambda line: line.mass(*only_class(line)))[0]
    return Balance(first, last, unguarded(derived(chain, weight, chain.state)[0]), total)


def unguarded(formula: sp.Expr) -> sp.Expr:
    """A formula without the condition for there to be a stationary distribution."""
    return formula.args[0].expr if isinstance(formula, sp.Piecewise) and len(formula.args) == 1 else formula
