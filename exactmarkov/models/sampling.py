"""Walks driven by uniform numbers: from state i, the number u picks the move whose interval of [0, 1) holds it.

Only positive entries have an interval, so no other move is ever made. A guide table (Chen and Asau's) cuts [0, 1)
into equal cells. A cell inside one interval names the move at once, and only the others need a search. The table's
width changes the speed, never the walk.

States are numbered from 1 here, which leaves 0 to mark a cell that needs the search.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import accumulate
from operator import length_hint
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Integers: TypeAlias = NDArray[np.intp]
Floats: TypeAlias = NDArray[np.float64]

# From this many walkers on, one NumPy operation for all of them beats a Python loop for each.
_MANY_WALKERS = 150
_MOST_CELLS = 1 << 21
_CELLS_PER_MOVE = 1024


class Sampler:
    """Samples from sparse rows of positive weights. A move to the ``hub`` row goes on from there at once."""

    def __init__(
        self, rows: Sequence[Mapping[int, float]], hub: int | None, steps: int, random: np.random.Generator
    ) -> None:
        """``steps`` is about how many will be taken, and ``random`` serves the moves out of the hub."""
        self._hub, self._random = -1 if hub is None else hub + 1, random
        self._first, self._ends, self._targets = [0, 1], [1.0], [0]
        for row in rows:
            # Small weights come first, where floats are finest.
            weights, targets = zip(*sorted(zip(row.values(), row)))
            sums = list(accumulate(weights))
            self._ends += [partial / sums[-1] for partial in sums]
            self._targets += [target + 1 for target in targets]
            self._first.append(len(self._ends))
        self._size = len(rows) + 1
        cells = min(steps // 2, _MOST_CELLS, _CELLS_PER_MOVE * len(self._ends))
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

    def step(self, states: Integers, uniforms: Floats) -> Integers:
        """One move of each walker, by search."""
        found = self._target_array[self._keys.searchsorted(states + 1j * uniforms, side="right")]
        if self._hub > 0 and (passing := np.flatnonzero(found == self._hub)).size:
            found[passing] = self.step(found[passing], self._random.random(passing.size))
        return found

    def walks(self, starts: Integers, uniforms: Floats, labels: Sequence[Any]) -> list[list[Any]]:
        """The labels that each walker visits, its start included. ``uniforms`` has a row for each step."""
        labels = [None, *labels]
        if len(starts) < _MANY_WALKERS:
            return [self._alone(start, column, labels) for start, column in zip(starts.tolist(), uniforms.T)]
        visited: list[list[Any]] = np.fromiter(labels, dtype=object).take(self._together(starts, uniforms).T).tolist()
        return visited

    def _cells(self, uniforms: Floats) -> Integers:
        return (uniforms * (1 << self._bits)).astype(np.intp)

    def _alone(self, state: int, uniforms: Floats, labels: Sequence[Any]) -> list[Any]:
        guide, first, ends, targets = self._guide_rows, self._first, self._ends, self._targets
        cells, last, numbers = iter(self._cells(uniforms).tolist()), len(uniforms) - 1, uniforms.data

        def search(state: int, uniform: float) -> int:
            found = targets[bisect_right(ends, uniform, first[state], first[state + 1])]
            return search(found, self._random.random()) if found == self._hub else found

        # Asking the iterator where it stands, and only on a search, spares every other step a counter.
        path = [labels[state]]
        path += [
            labels[state := guide[state][cell] or search(state, numbers[last - length_hint(cells)])] for cell in cells
        ]
        return path

    def _together(self, starts: Integers, uniforms: Floats) -> Integers:
        path = np.empty((len(uniforms) + 1, len(starts)), dtype=np.intp)
        path[0] = starts
        for before, after, numbers in zip(path, path[1:], uniforms):
            self._guide.take((before << self._bits) + self._cells(numbers), out=after, mode="clip")
            if (unsettled := (after == 0).nonzero()[0]).size:
                after[unsettled] = self.step(before[unsettled], numbers[unsettled])
        return path
