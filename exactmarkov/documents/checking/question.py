"""The call that an answer is checked against: its arguments, the symbols that it may hold, and where they range."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

import sympy as sp

from exactmarkov.analysis.any_size.questions import read_states
from exactmarkov.core.arguments import read_time, read_value
from exactmarkov.core.chain import Chain
from exactmarkov.documents.calls import Call
from exactmarkov.documents.checking.equality import Finding, Scope
from exactmarkov.notation.reader import Reader

_FORMULAS = "reward", "start", "eps", "discount", "transitions", "low", "high", "stay", "rate", "base"


class Question:
    """A call, and what a formula means in it. ``letters`` are the times that only the answer brings in."""

    def __init__(self, call: Call, where: Any = None, letters: Iterable[sp.Symbol] = ()) -> None:
        self.call, self.chain, self.where, self._letters = call, call.chain, where, tuple(letters)

    def with_letters(self, letters: Iterable[sp.Symbol]) -> "Question":
        """The same question about a formula in further times."""
        return Question(self.call, self.where, letters)

    @cached_property
    def times(self) -> tuple[sp.Symbol, ...]:
        """The symbols that stand for times."""
        arguments = self.call.arguments
        times = [arguments.get(name) for name in TIMES]
        times += [time for name in ("event", "given") for time in arguments.get(name) or ()]
        symbols = {s for time in times if time is not None for s in read_time(self.call.finite, time).free_symbols}
        return (*sorted(symbols, key=str), *self._letters)

    @cached_property
    def scope(self) -> Scope:
        """Where a formula about a finite chain must be right."""
        chain, eps = self.call.finite, self.call.arguments.get("eps")
        margins = [] if eps is None else [read_value(chain, eps, "eps")]
        region = chain.region.where(*(margin > 0 for margin in margins if margin.free_symbols))
        return Scope(region, self.times, chain.continuous)

    @cached_property
    def states(self) -> tuple[sp.Expr, ...]:
        """The states of a birth–death chain that the arguments give as formulas."""
        if isinstance(self.chain, Chain):
            return ()
        given = (self.call.arguments.get(name) for name in ("start", "state", "target", "avoid"))
        named = (states for states in given if not (self.chain.top.is_Integer and isinstance(states, Mapping | list)))
        return tuple(x for states in named for x in read_states(self.chain, states, "state") if x.free_symbols)

    def reader(self, symbols: Iterable[sp.Symbol] = ()) -> Reader:
        """A reader that knows every name in the call, and some more symbols."""
        reader = Reader([*self.chain.parameters, *self.times, *self.states, *symbols])
        values = (self.call.arguments.get(name) for name in _FORMULAS)
        states = self.chain.index if isinstance(self.chain, Chain) else ()
        reader.learn(leaf for value in values if value not in states for leaf in _leaves(value))
        return reader

    def compare(self, given: sp.Expr, right: sp.Expr, *states: sp.Expr) -> Finding:
        """Whether two formulas are equal. On a birth–death chain, ``states`` are further symbols for states."""
        if isinstance(self.chain, Chain) or (self.chain.top.is_Integer and not (states or self.states)):
            return self.scope.compare(given, right)
        from exactmarkov.documents.checking.any_size import compare_for_any_size  # Finite chains never need it.

        return compare_for_any_size(self.chain, given, right, [*states, *self.states])


TIMES = "time", "n", "lag"


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(part)
    else:
        yield value
