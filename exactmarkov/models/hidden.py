"""Hidden Markov models: a chain X₀, X₁, … that is seen only through symbols Yₜ, each drawn by the row of Xₜ.

With Bᵢ(y) the probability of emitting y in state i, the forward and backward variables are

    αₜ(j) = P(y₀ … yₜ, Xₜ = j) = Bⱼ(yₜ) Σᵢ αₜ₋₁(i) Pᵢⱼ
    βₜ(i) = P(yₜ₊₁ … | Xₜ = i) = Σⱼ Pᵢⱼ Bⱼ(yₜ₊₁) βₜ₊₁(j)
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import sympy as sp
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions import Region, compared
from exactmarkov.algebra.solver import Sparse
from exactmarkov.core.arguments import labelled, read_start
from exactmarkov.core.chain import Chain, MarkovChain
from exactmarkov.core.generator import Generator
from exactmarkov.core.results import Lazy, Matrix, Origin, expressions
from exactmarkov.core.states import State, StateIndex, named
from exactmarkov.core.substitution import substitution
from exactmarkov.core.tables import Table
from exactmarkov.errors import InputError, UndefinedError
from exactmarkov.models.arguments import by_label, is_mapping, is_sequence
from exactmarkov.models.viterbi import LikeliestPath, likeliest_path
from exactmarkov.notation.display import Displayed, Grid
from exactmarkov.notation.matrix_text import split_matrix


@dataclass(frozen=True)
class _Emitted:
    """A symbol as a state, which differs from a hidden state with the same label."""

    symbol: State

    def __str__(self) -> str:
        return named(self.symbol)


class HiddenMarkovModel(Displayed):
    """A ``chain`` that begins by ``start`` and emits one symbol in each state that it visits, the first included.

    ``emissions`` has a row of probabilities for each state: ``{state: {symbol: probability}}``, a DataFrame, or a
    matrix whose columns are ``symbols`` (0, 1, … by default).

    >>> model = HiddenMarkovModel("1/2, 1/2; 0, 1", [["1-e", "e"], ["e", "1-e"]], start=0)
    >>> model.likelihood([0, 1])
    1/2 - e/2
    """

    def __init__(
        self, chain: Any, emissions: Any, start: Any, *, symbols: Iterable[State] | None = None, assume: Any = None
    ) -> None:
        self.chain = MarkovChain(chain, assume=assume)
        if start is None and None not in self.chain.index:
            raise InputError("Pass start= to say where the chain begins: a state, or a distribution.")
        rows, self._symbols = _emission_rows(self.chain, emissions, symbols)
        # As moves into absorbing states, emissions are read and checked by the rules for any chain.
        size, labels = len(rows), [*self.chain.states, *map(_Emitted, self.symbols)]
        table = [{size + self._symbols.position(y, "symbol"): cell for y, cell in row.items()} for row in rows]
        table += [{i: 1} for i in range(size, len(labels))]
        try:
            self._emitter = MarkovChain(Table(StateIndex(labels), table), assume=self.chain.assumptions.stated)
        except InputError as error:
            raise type(error)(f"emissions: {str(error).split(' If the ')[0]}") from None
        self._start = read_start(self.chain, start)
        # The emissions and the start may bring symbols of their own.
        own = self.chain.reader()
        self._names = {symbol: own.symbol(symbol) for symbol in self._emitter.parameters}
        self._emissions = {
            (i, j - size): self.chain.assumptions.applied(entry.xreplace(self._names))
            for i, row in enumerate(self._emitter.entries[:size])
            for j, entry in row.items()
        }
        own.learn(self._names.values())
        self._start = {
            i: value.xreplace({symbol: own.symbol(symbol) for symbol in value.free_symbols})
            for i, value in self._start.items()
        }

    @property
    def symbols(self) -> tuple[State, ...]:
        """What can be observed, in order."""
        return self._symbols.labels

    @property
    def emissions(self) -> dict[State, dict[State, sp.Expr]]:
        """The non-zero emission probabilities, as ``{state: {symbol: probability}}``."""
        return _nested(self.chain, self._flat_emissions)

    @property
    def start(self) -> dict[State, sp.Expr]:
        """The distribution of the first state."""
        return labelled(self.chain, self._start)

    @property
    def _flat_emissions(self) -> dict[tuple[State, State], sp.Expr]:
        return {(self.chain.states[i], self.symbols[y]): value for (i, y), value in self._emissions.items()}

    @cached_property
    def _region(self) -> Region:
        """Where the emissions and the start are positive."""
        formulas = dict.fromkeys(x for x in (*self._emissions.values(), *self._start.values()) if x.free_symbols)
        return Region().where(*(compared(value, ">") for value in formulas))

    @property
    def domain(self) -> Boolean:
        """The condition on the parameters under which every probability that is not identically zero is positive."""
        return sp.And(self.chain.domain, self._region.description)

    @cached_property
    def _generator(self) -> Generator:
        return self.chain.generator_with(self._emissions, self._start)

    def subs(self, values: Any = None, /, *value: Any, **named: Any) -> Self:
        """The model with values for some parameters."""
        origin = self._origin(_rebuilt)
        model: Self = origin.again(substitution(origin.symbols, values, value, named))
        return model

    def _origin(self, function: Any, **fixed: Any) -> Origin:
        values = {"emissions": self._flat_emissions, "start": self.start}
        return Origin(function, self.chain, {"symbols": self.symbols, **fixed}, values)

    def likelihood(self, observations: Iterable[State]) -> sp.Expr:
        """P(y₀ … y_T), the probability of the observations."""
        field, alpha = self._generator.field, {}
        for alpha in self._forward(self._columns(observations)):  # noqa: B007 (only the last is wanted)
            pass
        return field.expression(field.total(alpha.values()))

    def filter(self, observations: Iterable[State]) -> Matrix:
        """P(Xₜ = i | y₀ … yₜ), with a row for each time t and a column for each state i."""
        seen = _listed(observations)
        return self._posterior(self._possible(seen, self._columns(seen)), "filter", seen)

    def smooth(self, observations: Iterable[State]) -> Matrix:
        """P(Xₜ = i | all observations), with a row for each time t and a column for each state i."""
        seen = _listed(observations)
        columns, generator = self._columns(seen), self._generator
        joint = self._possible(seen, columns)
        beta = dict.fromkeys(range(generator.size), generator.field.one)
        for time in reversed(range(len(seen) - 1)):
            beta = generator.backward(_product(columns[time + 1], beta))
            joint[time] = _product(joint[time], beta)
        return self._posterior(joint, "smooth", seen)

    def viterbi(self, observations: Iterable[State]) -> LikeliestPath:
        """The likeliest sequence of hidden states. ``UndecidedError`` says so if it depends on the parameters."""
        seen = _listed(observations)
        columns = self._columns(seen)
        evidence = self._generator.field.total(self._possible(seen, columns)[-1].values())
        region = self.chain.region.where(*self._region.conditions)
        start = self._generator.vector(self._start)
        return likeliest_path(self._generator, self.chain.states, region, start, columns, evidence)

    def _columns(self, observations: Iterable[State]) -> list[Sparse]:
        """Bᵢ(yₜ) for each t."""
        by_symbol: list[Sparse] = [{} for _ in self.symbols]
        for (i, y), value in self._emissions.items():
            by_symbol[y][i] = self._generator.field.element(value)
        return [by_symbol[self._symbols.position(y, "observation")] for y in _listed(observations)]

    def _forward(self, columns: list[Sparse]) -> Iterator[Sparse]:
        yield (alpha := _product(self._generator.vector(self._start), columns[0]))
        for column in columns[1:]:
            yield (alpha := _product(self._generator.forward(alpha), column))

    def _possible(self, seen: list[State], columns: list[Sparse]) -> list[Sparse]:
        """Every αₜ, for observations that can occur."""
        alphas = list(self._forward(columns))
        if not alphas[-1]:
            time = alphas.index({})
            raise UndefinedError(
                f"The observations have probability 0: {named(seen[time])} cannot be seen at time {time} (counting "
                "from 0) after what comes before. Correct them, or the model."
            )
        return alphas

    def _posterior(self, joint: list[Sparse], method: str, seen: list[State]) -> Matrix:
        generator = self._generator

        def row(time: int) -> Lazy:
            total = generator.field.total(joint[time].values())
            return expressions(generator, {i: value / total for i, value in joint[time].items()})

        origin = self._origin(_again, method=method, observations=tuple(seen))
        return Matrix(range(len(seen)), self.chain.index, Lazy(len(seen), row), origin, self._region.description)

    def display(self) -> list[tuple[str, Any]]:
        """The transitions, the emissions and the start."""
        states, zero = self.chain.states, sp.S.Zero
        return [
            ("Transitions", self.chain),
            ("Emissions", Grid(states, self.symbols, lambda i, y: self._emissions.get((i, y), zero))),
            ("Start", Grid(states, None, lambda i, _: self._start.get(i, zero))),
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuilt, (self.chain, self.symbols, self._flat_emissions, self.start)


def _product(left: Sparse, right: Sparse) -> Sparse:
    return {i: value * right[i] for i, value in left.items() if i in right}


def _listed(observations: Any) -> list[State]:
    if not isinstance(observations, Iterable) or isinstance(observations, set | frozenset | Mapping):
        raise InputError(f"The observations are {named(observations)}. Give a list of symbols, in order.")
    if not (seen := list(observations)):
        raise InputError("There are no observations. Give at least one.")
    return seen


def _emission_rows(chain: Chain, emissions: Any, symbols: Any) -> tuple[list[dict[State, Any]], StateIndex]:
    if hasattr(emissions, "columns") and hasattr(emissions, "to_dict"):
        emissions = emissions.to_dict("index")
    elif isinstance(emissions, str):
        emissions = split_matrix(emissions)
    elif hasattr(emissions, "tolist"):
        emissions = emissions.tolist()
    index = None if symbols is None else StateIndex(symbols)
    rows: list[dict[State, Any]] = [{} for _ in chain.states]
    for state, row in by_label(emissions, "emissions", chain.states).items():
        role = f"The emissions of {named(state)}"
        if not (is_mapping(row) or is_sequence(row)):
            raise InputError(f"{role} are {named(row)}. Give {{symbol: probability}}, or a list.")
        if not is_mapping(row):
            row = list(row)
            index = index or StateIndex(range(len(row)))
            if len(row) != len(index):
                raise InputError(f"{role} have {len(row)} values for {len(index)} symbols. Give one for each.")
        rows[chain.index.position(state, "state in emissions:")] = by_label(row, role, index and index.labels)
    return rows, index or StateIndex({symbol: None for row in rows for symbol in row})


def _nested(chain: Chain, flat: Mapping[tuple[State, State], sp.Expr]) -> dict[State, dict[State, sp.Expr]]:
    rows: dict[State, dict[State, sp.Expr]] = {state: {} for state in chain.states}
    for (state, symbol), value in flat.items():
        rows[state][symbol] = value
    return rows


def _rebuilt(chain: Chain, symbols: Any, emissions: Any, start: Any) -> HiddenMarkovModel:
    return HiddenMarkovModel(chain, _nested(chain, emissions), start, symbols=symbols)


def _again(chain: Chain, method: str, observations: Any, **model: Any) -> Any:
    return getattr(_rebuilt(chain, **model), method)(observations)
