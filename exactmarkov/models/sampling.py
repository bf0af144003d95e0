"""Walks driven by uniform numbers: from state i, the number u picks the move whose interval of [0, 1) holds it.

Only positive entries have an interval, so no other move is ever made. A guide table (Chen and Asau's) cuts [0, 1)
into equal cells. A cell inside one interval names the move at once, and only the others need a search. The table's
width changes the speed, never the walk.

States are numbered from 1 here, which leaves 0 to mark a cell that needs the search.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]

# From this many walkers on, one NumPy operation for all of them beats a Python loop for each.
_MANY_WALKERS = 100
_BATCH = 1 << 14
_MOST_CELLS = 1 << 19
_CELLS_PER_MOVE = 256
_PIECE, _FEWEST_PIECES, _MOST_PIECES = 256, 400, 2048


class Sampler:
    """Samples from sparse rows of positive weights. A move to the ``hub`` row goes on from there at once."""

    def __init__(
        self, rows: Sequence[Mapping[int, float]], hub: int | None, steps: int, random: np.random.Generator
    ) -> None:
        """``steps`` is about how many will be taken in all."""
        self._hub, self._random = -1 if hub is None else hub + 1, random
        self._hub_random = np.random.default_rng(random.integers(2**63))
        self._first, self._ends, self._targets = [0, 1], [1.0], [0]
        for row in rows:
            # Small weights come first, where floats are finest.
            weights, targets = zip(*sorted(zip(row.values(), row)))
            sums = list(accumulate(weights))
            self._ends += [partial / sums[-1] for partial in sums]
            self._targets += [target + 1 for target in targets]
            self._first.append(len(self._ends))
        self._size = len(rows) + 1
        cells = min(steps // 4, _MOST_CELLS, _CELLS_PER_MOVE * len(self._ends))
        self._bits = max(cells // self._size, 1).bit_length() - 1

    @cached_property
    def _keys(self) -> NDArray[np.complex128]:
        """NumPy orders complex numbers by real part first, so state + end·i makes all rows one sorted array."""
        return np.asarray(np.repeat(np.arange(self._size), np.diff(self._first)) + 1j * np.array(self._ends))

    @cached_property
    def _target_array(self) -> Integers:
        return np.array(self._targets, dtype=np.intp)

    @cached_property
    def _guide(self) -> Integers:
        offsets, ends = self._keys.real.astype(np.intp) << self._bits, self._keys.imag * (1 << self._bits)
        guide = np.repeat(self._target_array, np.diff(offsets + np.ceil(ends).astype(np.intp), prepend=0))
        guide[(offsets + ends.astype(np.intp))[ends % 1 > 0]] = 0
        guide[guide == self._hub] = 0
        return guide

    @cached_property
    def _guide_rows(self) -> list[list[int]]:
        rows: list[list[int]] = self._guide.reshape(self._size, -1).tolist()
        return rows

    def moves(self, rows: Integers) -> Integers:
        """Where one independent move out of each of the rows leads."""
        return self._search_all(rows + 1, self._random.random(len(rows))) - 1

    def walks(self, starts: Integers, steps: int, labels: Sequence[Any]) -> list[list[Any]]:
        """The labels that a walker visits from each start, that start included."""
        labels = [None, *labels]
        if len(starts) < _MANY_WALKERS:
            return [self._alone(start + 1, steps, labels) for start in starts.tolist()]
        uniforms = (self._random.random(len(starts)) for _ in range(steps))
        lookup, walks = np.fromiter(labels, dtype=object), self._together(starts + 1, steps, uniforms).T
        height = 1 + _BATCH // (steps + 1)
        return [
            walk for top in range(0, len(walks), height) for walk in lookup.take(walks[top : top + height]).tolist()
        ]

    def _search(self, state: int, uniform: float) -> int:
        found = self._targets[bisect_right(self._ends, uniform, self._first[state], self._first[state + 1])]
        return self._search(found, self._hub_random.random()) if found == self._hub else found

    def _search_all(self, states: Integers, uniforms: Floats) -> Integers:
        found = self._target_array[self._keys.searchsorted(states + 1j * uniforms, side="right")]
        if self._hub > 0 and (passing := np.flatnonzero(found == self._hub)).size:
            found[passing] = self._search_all(found[passing], self._hub_random.random(passing.size))
        return found

    def _cells(self, uniforms: Floats) -> Integers:
        return (uniforms * (1 << self._bits)).astype(np.intp)

    def _step(self, states: Integers, uniforms: Floats) -> Integers:
        moved = self._guide.take(self._cells(uniforms) + (states << self._bits))
        if (unsettled := (moved == 0).nonzero()[0]).size:
            moved[unsettled] = self._search_all(states[unsettled], uniforms[unsettled])
        return moved

    def _together(self, states: Integers, steps: int, uniforms: Iterable[Floats]) -> NDArray[Any]:
        path = np.empty((steps + 1, len(states)), dtype=np.min_scalar_type(self._size))
        path[0] = states
        for time, row in enumerate(uniforms, 1):
            path[time] = states = self._step(states, row)
        return path

    def _alone(self, state: int, steps: int, labels: Sequence[Any]) -> list[Any]:
        path, may_stitch = [labels[state]], self._hub < 0
        while left := steps + 1 - len(path):
            may_stitch = may_stitch and left >= _PIECE * _FEWEST_PIECES
            uniforms = self._random.random(
                min(left // _PIECE, _MOST_PIECES) * _PIECE if may_stitch else min(left, _BATCH)
            )
            if may_stitch and (found := self._stitched(state, uniforms)) is not None:
                path += np.fromiter(labels, dtype=object).take(found).tolist()
                state = int(found[-1])
            else:
                may_stitch, state = False, self._extend(path, state, uniforms, labels)
        return path

    def _extend(self, path: list[Any], state: int, uniforms: Floats, labels: Sequence[Any]) -> int:
        guide, search = self._guide_rows, self._search
        # Asking the iterator how much is left, and only on a search, spares every other step a counter.
        left, backwards = iter(self._cells(uniforms).tolist()), uniforms[::-1].data
        path += [labels[state := guide[state][cell] or search(state, backwards[length_hint(left)])] for cell in left]
        return state

    def _stitched(self, state: int, uniforms: Floats) -> NDArray[Any] | None:
        """The same walk, cut into pieces that run side by side, or None if the chain forgets its start too slowly.

        Each piece first runs from a guess, and then again from where the piece before it ended. Both runs use the
        same numbers, so once they meet they stay together, and that end was right.
        """
        rows = np.ascontiguousarray(uniforms.reshape(-1, _PIECE).T)
        path = self._together(np.full(rows.shape[1], state), _PIECE, rows)
        states = np.concatenate([[state], path[-1, :-1]], dtype=np.intp)
        for time, row in enumerate(rows, 1):
            states = self._step(states, row)
            if np.array_equal(states, path[time]):
                return path[1:].T.ravel()
            path[time] = states
        return None
