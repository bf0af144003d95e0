"""The fundamental matrices, and what one inverse gives for all pairs of states at once.

Stop the chain at one state of each closed class, and let Nᵢⱼ be the mean time in j before that: N = (-G)⁻¹ on the
other states. With h = N1 and Π the long-run matrix, mᵢⱼ = hᵢ - hⱼ + (Nⱼⱼ - Nᵢⱼ)/πⱼ and (-G)# = (I - Π) N (I - Π).
"""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import sympy as sp

from exactmarkov.algebra.fields import Element
from exactmarkov.algebra.solver import Sparse
from exactmarkov.analysis.absorbing import entrance_probabilities
from exactmarkov.analysis.classification import closed_class_names, is_irreducible
from exactmarkov.analysis.passage import unsure
from exactmarkov.core.arguments import labels
from exactmarkov.core.chain import Chain, as_chain
from exactmarkov.core.generator import Generator, add_multiple
from exactmarkov.core.results import Matrix, Origin, lazy_rows
from exactmarkov.errors import InputError, UndefinedError

_KINDS = {"N": "N", "absorbing": "N", "Z": "Z", "ergodic": "Z"}


def fundamental_matrix(chain: Any, kind: str | None = None) -> Matrix:
    """N = (I - Q)⁻¹ on the transient states if there are any, else Z = (I - P + 1π)⁻¹.

    ``kind="N"`` or ``kind="Z"`` forces one. In continuous time the generator stands in for P - I.

    >>> fundamental_matrix("1-p,p; 0,1")[0, 0]
    1/p
    """
    chain = as_chain(chain)
    generator, transient = chain.generator, chain.structure.transient
    if kind is not None and kind not in _KINDS:
        raise InputError(f'kind is "{kind}". Give "N" for the transient states, or "Z" for the long run.')
    kind = _KINDS[kind] if kind else "N" if transient else "Z"
    origin = Origin(fundamental_matrix, chain, {"kind": kind})
    if kind == "Z":
        if len(chain.structure.closed) > 1:
            raise UndefinedError(
                f"Z needs one stationary distribution, but the closed classes are {closed_class_names(chain)}. "
                "Use group_inverse."
            )
        stopped = _Stopped(chain)
        title = "Z = (1π - Q)⁻¹" if chain.continuous else "Z = (I - P + 1π)⁻¹"
        return _square(origin, lambda i, j: stopped.deviation(i, j) + stopped.pi.get(j, 0), title)
    if not transient:
        raise UndefinedError('N counts visits to transient states, and there are none. Pass kind="Z".')
    visits, states = cache(lambda: _inverse(generator, transient)), labels(chain, transient)
    rows = lazy_rows(generator, len(states), len(states), lambda i, j: visits()[transient[j]].get(transient[i]))
    return Matrix(states, states, rows, origin, title="N = (-Q)⁻¹" if chain.continuous else "N = (I - Q)⁻¹")


def group_inverse(chain: Any) -> Matrix:
    """The group inverse of I - P, or of -Q: the deviation matrix Σₙ (Pⁿ - Π). Every chain has one.

    >>> group_inverse([[0, 1], [1, 0]]).matrix
    Matrix([
    [ 1/4, -1/4],
    [-1/4,  1/4]])
    """
    chain = as_chain(chain)
    return _square(Origin(group_inverse, chain), _Stopped(chain).deviation)


def passage_times(chain: Any) -> Matrix:
    """The mean time from each state to each other, with zeros on the diagonal and ``oo`` where arrival is not certain.

    >>> passage_times("1-a,a; b,1-b").matrix
    Matrix([
    [  0, 1/a],
    [1/b,   0]])
    """
    chain = as_chain(chain)
    stopped, never = _Stopped(chain), cache(lambda j: unsure(chain, {j}))
    return _square(Origin(passage_times, chain), lambda i, j: sp.oo if i in never(j) else stopped.passage_time(i, j))


def kemeny_constant(chain: Any) -> sp.Expr:
    """Σⱼ πⱼ mᵢⱼ, the mean time to a state drawn from π. In an irreducible chain it is the same from every start.

    >>> kemeny_constant("1-a,a; b,1-b")
    1/(a + b)
    """
    chain = as_chain(chain)
    if not (verdict := is_irreducible(chain)):
        raise UndefinedError(f"Kemeny's constant needs an irreducible chain. {verdict.reason} Use passage_times.")
    generator, stopped = chain.generator, _Stopped(chain)
    trace = generator.field.total([column[j] for j, column in stopped.visits.items()])
    return generator.field.expression(trace - generator.dot(stopped.pi, stopped.lifetimes))


def _square(origin: Origin, entry: Any, title: str = "") -> Matrix:
    index, generator = origin.chain.index, origin.chain.generator
    return Matrix(index, index, lazy_rows(generator, len(index), len(index), entry), origin, title=title)


def _inverse(generator: Generator, states: Sequence[int]) -> dict[int, Sparse]:
    """The columns of (-G)⁻¹ on some states."""
    return dict(zip(states, generator.solve(states, [generator.constant([j]) for j in states])))


class _Stopped:
    """The chain stopped at the last state of each closed class."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.generator, self.zero = chain, chain.generator, chain.generator.field.zero
        self.classes = {k: chain.structure.classes[k] for k in chain.structure.closed}

    @cached_property
    def visits(self) -> dict[int, Sparse]:
        """The columns of N."""
        stops = {members[-1] for members in self.classes.values()}
        return _inverse(self.generator, [i for i in range(self.generator.size) if i not in stops])

    def _times(self, vector: Sparse) -> Sparse:
        """N f."""
        terms: dict[int, list[Element]] = {}
        for j in vector.keys() & self.visits.keys():
            for i, value in self.visits[j].items():
                terms.setdefault(i, []).append(value if vector[j] == 1 else value * vector[j])
        return {i: self.generator.field.total(row) for i, row in terms.items()}

    @cached_property
    def lifetimes(self) -> Sparse:
        """h = N1."""
        return self._times(self.generator.constant(self.visits))

    @cached_property
    def pi(self) -> Sparse:
        """Each recurrent state's share of its class: the mean time there in a tour from the stop, normalised."""
        generator, pi = self.generator, dict[int, Element]()
        for *others, stop in self.classes.values():
            tour = {j: generator.dot(generator.rows[stop], self.visits[j]) for j in others} | generator.constant([stop])
            add_multiple(pi, 1 / generator.field.total(tour.values()), tour)
        return pi

    def passage_time(self, i: int, j: int) -> Element:
        """mᵢⱼ, where j is sure to be reached."""
        time = self.lifetimes.get(i, self.zero) - self.lifetimes.get(j, self.zero)
        if j in self.pi and (column := self.visits.get(j)):
            time += (column[j] - column.get(i, self.zero)) / self.pi[j]
        return time

    @cached_property
    def _endings(self) -> dict[int, Sparse]:
        """For each closed class, the probability from each state of ending there."""
        transient = entrance_probabilities(self.chain, self.generator, list(self.classes.values()))
        return {k: h | self.generator.constant(members) for (k, members), h in zip(self.classes.items(), transient)}

    @cached_property
    def _centred(self) -> dict[int, Sparse]:
        """The columns of N (I - Π)."""
        columns = {j: dict(self.visits.get(j, {})) for j in range(self.generator.size)}
        for k, ending in self._endings.items():
            spent = self._times(ending)
            for j in self.classes[k]:
                add_multiple(columns[j], -self.pi[j], spent)
        return columns

    @cached_property
    def _means(self) -> dict[int, Sparse]:
        """For each column of N (I - Π), its mean over each closed class."""
        shares = {k: {i: self.pi[i] for i in members} for k, members in self.classes.items()}
        return {j: {k: self.generator.dot(pi, x) for k, pi in shares.items()} for j, x in self._centred.items()}

    def deviation(self, i: int, j: int) -> Element:
        """An entry of the group inverse."""
        endings = {k: ending[i] for k, ending in self._endings.items() if i in ending}
        return self._centred[j].get(i, self.zero) - self.generator.dot(endings, self._means[j])
