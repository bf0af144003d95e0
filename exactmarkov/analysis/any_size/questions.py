"""The arguments and the results of questions about a birth–death chain, in which a state may be a symbol."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra.numerics import numerical
from exactmarkov.algebra.regions import Region
from exactmarkov.algebra.summation.branches import by_cases
from exactmarkov.algebra.summation.cases import Case, Fact
from exactmarkov.algebra.summation.stretches import Stretched
from exactmarkov.analysis.any_size.line import Line
from exactmarkov.core.birth_death import BirthDeathChain, read_count, read_rule, several
from exactmarkov.core.results import Origin, Vector
from exactmarkov.errors import InputError, UndecidedError
from exactmarkov.notation.printer import to_text
from exactmarkov.notation.shapes import Grid


def read_state(chain: BirthDeathChain, state: Any, role: str = "state") -> sp.Expr:
    """One state: a whole number, or a formula in the sizes and in new symbols."""
    if isinstance(state, Iterable) and not isinstance(state, str):
        raise chain.unanswerable(f"A {role} that is not one state")
    value = chain.assumptions.applied(read_count(state, chain.reader(), role))
    if any(gap.is_Integer and gap < 0 for gap in (value, chain.rates.top - value)):
        raise _outside(chain, role, [value])
    return value


def read_states(chain: BirthDeathChain, states: Any, role: str) -> sp.Tuple:
    """A state, a collection of states, or None for no state."""
    members = [] if states is None else several(states)
    return sp.Tuple(*dict.fromkeys(read_state(chain, state, role) for state in members))


def read_reward(chain: BirthDeathChain, reward: Any) -> sp.Expr:
    """A formula in ``i``, from a formula, a mapping, or a state or a set (its indicator)."""
    if isinstance(reward, list | tuple):
        if not chain.top.is_Integer or len(reward) != chain.top + 1:
            raise InputError("A list gives one reward for each state. Give a formula in i, or a mapping like {0: 1}.")
        reward = dict(enumerate(reward))
    elif isinstance(reward, set | frozenset):
        reward = dict.fromkeys(read_states(chain, reward, "reward state"), 1)
    formula = chain.assumptions.applied(read_rule(reward, chain.reader(), "reward", sp.S.Zero))
    if not isinstance(reward, Mapping) and Case(whole=tuple(chain.top.free_symbols)).is_whole(formula):
        return read_reward(chain, {formula})
    return formula


def as_reward(formula: sp.Expr) -> dict[str, sp.Expr]:
    """A formula as an argument that cannot be taken for a state."""
    return {"i": formula}


def rewards_by_state(chain: BirthDeathChain, formula: sp.Expr) -> dict[int, sp.Expr]:
    """The values of a reward on a chain whose top is a number."""
    return {state: formula.xreplace({chain.state: sp.Integer(state)}) for state in range(chain.top + 1)}


def is_listed(chain: BirthDeathChain, *states: sp.Expr | None) -> bool:
    """Whether the ordinary solver can take a question about these states."""
    return bool(chain.top.is_Integer) and all(state is None or state.is_Integer for state in states)


def _outside(chain: BirthDeathChain, role: str, states: Iterable[sp.Expr]) -> InputError:
    names = ", ".join(map(to_text, states))
    return InputError(f"Unknown {role} {names}. The states are 0…{to_text(chain.top)}.")


def case_for(chain: BirthDeathChain, states: Iterable[sp.Expr], reward: sp.Expr = sp.S.Zero) -> Case:
    """What is known of the parameters, and that these are states."""
    states, case = list(states), chain.case()
    try:
        counts = [*states, *Stretched(reward, chain.state).cuts]
    except UndecidedError as error:
        raise InputError(f"reward: {error} Use a symbol for that point, as in min(i, c).") from None
    new = [symbol for count in counts for symbol in sorted(count.free_symbols, key=str) if symbol not in case.whole]
    for state in states:
        limits.check_input("digits", abs(state.as_coeff_Add()[0]), "A state is too high (use a symbol, then evaluate)")
    bounds = [Fact(gap, ">=") for state in states for gap in (state, chain.rates.top - state) if gap.free_symbols]
    case = replace(case, whole=(*dict.fromkeys(new), *case.whole)).given(*(b for b in bounds if not b.expr.has(sp.oo)))
    if states and case.excludes():
        raise _outside(chain, "state", states)
    return case


def derived(
    chain: BirthDeathChain, derive: Callable[..., sp.Expr], *states: sp.Expr, reward: sp.Expr = sp.S.Zero
) -> tuple[sp.Expr, Boolean]:
    """``derive(line, *states)`` for all cases, and the condition under which it exists."""

    def in_case(case: Case) -> sp.Expr:
        return derive(Line(chain.rates, case), *(sp.expand(case.applied(state)) for state in states))

    return by_cases(in_case, case_for(chain, states, reward))


class FormulaVector(Vector):
    """One value for each state of a birth–death chain: ``v["i"]`` is the formula, and ``v[0]`` or ``v["N"]`` a value.

    It can be listed only if the chain's top is a number.
    """

    def __init__(
        self,
        origin: Origin,
        formula: Callable[[sp.Expr], tuple[sp.Expr, Boolean]],
        listed: Callable[[Any], Vector] | None,
        title: str = "",
    ) -> None:
        """``formula`` gives the value at a state, with its condition. ``listed`` solves the ordinary chain."""
        self.origin, self.title, self.digits = origin, title, None
        self._chain: BirthDeathChain = origin.chain  # type: ignore[assignment]
        self._formula, self._listed = formula, listed if self._chain.top.is_Integer else None
        self._known: dict[sp.Expr, tuple[sp.Expr, Boolean]] = {}
        self._convert: Callable[[Any], Any] | None = None
        taken = {str(x) for value in origin.values.values() if isinstance(value, sp.Basic) for x in value.free_symbols}
        taken.update(map(str, self._chain.parameters))
        self.state = self._chain.reader().symbol(next(name for name in ("i", "j", "k", "i0") if name not in taken))
        # What does not exist is refused now, and not when an entry is first read.
        self._provided = self._table.provided if self._listed else self._at(self.state)[1]

    def _at(self, state: sp.Expr) -> tuple[sp.Expr, Boolean]:
        if state not in self._known:
            self._known[state] = self._formula(state)
        return self._known[state]

    @cached_property
    def _table(self) -> Vector:
        if not self._listed:
            raise self._chain.unanswerable('A list of the values (in place of the formula, ["i"])')
        return self._listed(self._chain.as_finite_chain())

    @property
    def _index(self) -> Any:  # type: ignore[override]
        return self._table._index

    @property
    def _values(self) -> Any:  # type: ignore[override]
        return self._table._values

    def __getitem__(self, state: Any) -> Any:
        state = read_state(self._chain, state)
        value = self._table[int(state)] if self._listed and state.is_Integer else self._at(state)[0]
        return value if self._convert is None else self._convert(value)

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        if self._listed:
            return super().__eq__(other)
        return isinstance(other, FormulaVector) and self._identity == other._identity

    @property
    def _identity(self) -> tuple[sp.Expr, sp.Expr]:
        return self._chain.top, self._at(self.state)[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.origin.again, ({},)

    @cached_property
    def conditions(self) -> Boolean:
        """The condition on the parameters under which the formula holds, with nothing said twice."""
        parts = [part for whole in (self._chain.domain, self.provided) for part in sp.And.make_args(whole)]
        kept = [part for part in parts if isinstance(part, sp.Eq) or part.has(self._chain.state)]
        return sp.And(Region().where(*(part for part in parts if part not in kept)).description, *kept)

    def evaluated(self, digits: int, values: Mapping[sp.Symbol, sp.Expr]) -> Vector:
        """The same vector, whose values are numbers of that many digits."""
        if self._listed:
            return self._table.evaluated(digits, values)
        numeric = object.__new__(FormulaVector)
        vars(numeric).update(vars(self), _convert=partial(numerical, digits=digits, values=values))
        return numeric

    def display(self) -> Grid:
        """The formula, beside the symbol for the state; or the table."""
        if self._listed:
            return self._table.display()
        # The condition is stated once, below the formula.
        stated = {part: sp.true for part in sp.And.make_args(self.provided) if part is not sp.true}
        shown = self._at(self.state)[0].xreplace(stated)
        return Grid([self.state], None, lambda *_: shown, self.title, self.provided)
