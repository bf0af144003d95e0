"""Walks driven by uniform numbers: from state i, the number u picks the move whose interval of [0, 1) holds it.

Only positive entries have an interval, so no other move is ever made. A guide table (Chen and Asau's) cuts [0, 1)
into equal cells. A cell inside one interval names the move at once, and only the others need a search. The table's
width changes the speed, never the walk.

States are numbered from 1 here, which leaves 0 to mark a cell that needs the search.
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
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
        return np.repeat(np.arange(self._size), np.diff(self._first)) + 1j * np.array(self._ends)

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
        lookup, walks = np.fromiter(labels, dtype=object), self._together(starts + 1, steps).T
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

    def _batches(self, steps: int, walkers: int) -> Iterator[tuple[Floats, Integers]]:
        """Uniform numbers and their cells, with a row for each step, in pieces that fit the processor's cache."""
        height = 1 + _BATCH // walkers
        for done in range(0, steps, height):
            uniforms = self._random.random((min(height, steps - done), walkers))
            yield uniforms, (uniforms * (1 << self._bits)).astype(np.intp)

    def _alone(self, state: int, steps: int, labels: Sequence[Any]) -> list[Any]:
        guide, search, path = self._guide_rows, self._search, [labels[state]]
        for uniforms, cells in self._batches(steps, 1):
            # Asking the iterator how much is left, and only on a search, spares every other step a counter.
            left, backwards = iter(cells.ravel().tolist()), uniforms[::-1, 0].data
            path += [
                labels[state := guide[state][cell] or search(state, backwards[length_hint(left)])] for cell in left
            ]
        return path

    def _together(self, states: Integers, steps: int) -> NDArray[Any]:
        path = np.empty((steps + 1, len(states)), dtype=np.min_scalar_type(self._size))
        path[0], time = states, 0
        for batch in self._batches(steps, len(states)):
            for uniforms, cells in zip(*batch):
                cells += states << self._bits
                moved = self._guide.take(cells)
                if (unsettled := (moved == 0).nonzero()[0]).size:
                    moved[unsettled] = self._search_all(states[unsettled], uniforms[unsettled])
                time += 1
                path[time] = states = moved
        return path
