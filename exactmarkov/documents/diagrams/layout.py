"""One layout of a state diagram, for TikZ, matplotlib and the web page alike.

Each arrangement of the states is routed, labelled and checked for collisions, and is spread out until it has none.
The smallest, with the fewest crossings, wins.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from exactmarkov.documents.diagrams.arrows import THIN, Link
from exactmarkov.documents.diagrams.geometry import Box, Numbers, Points, along, gap, sampled
from exactmarkov.documents.diagrams.placement import Arrangement, arrangements
from exactmarkov.documents.diagrams.routing import CLEARANCE, Route, Router

_PAGE_WIDTH = 450
_LARGEST_DRAWING = 5000  # TeX cannot reckon with lengths past 16,383 points.
_LARGEST_CIRCLE = 21
_GROWTH = 1.13
_MOST_ATTEMPTS = 14
_TIMES = np.array([0.5, *(0.5 + sign * step for step in np.arange(0.05, 0.41, 0.05) for sign in (-1, 1))]).round(2)
_COLLISION = 100.0


def head_size(width: float) -> complex:
    """The length, plus i times the width, of the head of an arrow."""
    return complex(4 + 2 * width, 3 + 1.8 * width)


@dataclass(frozen=True)
class Label:
    """A label at a ``time`` along its arrow. ``side`` is 1j above, -1 + 1j above left and so on, or 0 on the arrow."""

    time: float
    side: complex
    box: Box


@dataclass(frozen=True)
class Arrow:
    """A transition as it is drawn."""

    route: Route
    width: float
    label: Label


@dataclass(frozen=True)
class Layout:
    """States by position, and arrows by source and target. ``padding`` parts a label from its arrow."""

    nodes: Sequence[Box]
    arrows: Mapping[Link, Arrow]
    padding: float
    crossings: int
    collisions: int
    """Labels, arrowheads and arrows that touch something they should not."""

    @cached_property
    def frame(self) -> Box:
        """The smallest rectangle around everything."""
        boxes = [*self.nodes, *(arrow.label.box for arrow in self.arrows.values())]
        corners = np.array([box.centre + sign * box.half for box in boxes for sign in (-1, 1)])
        points = np.concatenate([corners, *(sampled(arrow.route.curve, 8) for arrow in self.arrows.values())])
        low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
        return Box((low + high) / 2, (high - low) / 2)


@dataclass(frozen=True)
class Contents:
    """What must fit. A size is a width plus i times a height."""

    states: Sequence[Any]
    names: Sequence[complex]
    labels: Mapping[Link, complex]
    widths: Mapping[Link, float]

    @cached_property
    def links(self) -> list[Link]:
        """The pairs of states that have an arrow between them."""
        return sorted({(min(arrow), max(arrow)) for arrow in self.labels if arrow[0] != arrow[1]})

    @property
    def padding(self) -> float:
        """The room between a label and the middle of its arrow."""
        return round(2.25 + max(self.widths.values(), default=THIN) / 2, 1)


def lay_out(contents: Contents, points: Points | None = None) -> Layout:
    """The best layout found, with the states arranged like ``points`` if those are given."""
    options = arrangements(contents.states, contents.links) if points is None else [Arrangement(points)]
    # Best first: the attempt that may yet be cheapest takes the next step, so a poor arrangement is soon left alone.
    order = itertools.count()
    queue = [(-math.inf, next(order), None, _attempts(contents, option)) for option in options]
    while (entry := heapq.heappop(queue))[2] is None:
        cost, layout = next(entry[3])
        heapq.heappush(queue, (cost, next(order), layout, entry[3]))  # type: ignore[misc]
    return entry[2]


def _attempts(contents: Contents, arrangement: Arrangement) -> Iterator[tuple[float, Layout | None]]:
    """The cost of each wider spacing. The last comes with its layout: the first in which nothing collides."""
    half, is_circle = _node_shape(contents)
    room = _least_room(contents, arrangement.points, half)
    points = arrangement.points - arrangement.points[0]
    for remaining in reversed(range(_MOST_ATTEMPTS)):
        centres = (points.real * (2 * half.real + room) + 1j * points.imag * (2 * half.imag + room)).round(1)
        size = complex(np.ptp(centres.real), np.ptp(centres.imag)) + 2 * half
        yield arrangement.handicap + _size_cost(size), None
        nodes = [Box(centre, half, is_circle) for centre in centres.tolist()]
        router = Router(nodes, contents.links, contents.labels)
        cost = arrangement.handicap + _size_cost(size) + 0.3 * router.crossings + 0.12 * router.detours
        yield cost, None
        drawing = _Drawing(contents, nodes, router)
        blocked, crowded = drawing.blocked(), drawing.crowded_ends()
        collisions, is_last = blocked + crowded, not remaining or abs(size) > _LARGEST_DRAWING
        if is_last or not collisions:
            labels, misplaced = drawing.labels()
            collisions += misplaced
            if is_last or not collisions:
                arrows = {key: Arrow(router.routes[key], contents.widths[key], labels[key]) for key in contents.labels}
                layout = Layout(nodes, arrows, contents.padding, router.crossings, collisions)
                yield cost - _size_cost(size) + _size_cost(2 * layout.frame.half) + 10 * collisions, layout
        if crowded and not blocked:
            growth = math.ceil((0.1 if crowded < 8 else 0.2) * half.imag)
            half = complex(max(half.real, half.imag + growth), half.imag + growth)
        room *= _GROWTH if collisions < 8 else _GROWTH**2


def _least_room(contents: Contents, points: Points, half: complex) -> float:
    """The first distance to try between the borders of neighbouring states."""
    widest = max((size.real for (i, j), size in contents.labels.items() if i != j), default=0)
    room = max(36 if len(contents.states) > 3 else 48, 0.7 * widest + 16)
    if np.ptp(points.real) * (2 * half.real + room) > _PAGE_WIDTH:
        room = max(24, widest + 6)
    return room + 8 if points.imag.any() else room


def _node_shape(contents: Contents) -> tuple[complex, bool]:
    """Equal circles if the names are short, else equal rectangles; large enough for the arrows that meet them."""
    ends = np.bincount([i for arrow in contents.labels for i in arrow], minlength=1).max()
    least = math.ceil(max(12, 1.3 * ends))
    radius = math.ceil(max(abs(size) for size in contents.names) / 2 + 2)
    if radius <= max(_LARGEST_CIRCLE, least):
        return max(radius, least) * (1 + 1j), True
    width, height = max(size.real for size in contents.names), max(size.imag for size in contents.names)
    return complex(math.ceil(width / 2 + 4), max(least, math.ceil(height / 2 + 4))), False


def _size_cost(size: complex) -> float:
    too_wide = max(0, math.log(size.real / _PAGE_WIDTH))
    return math.log(size.real * (size.imag + 60)) + 2 * too_wide


class _Drawing:
    """The states and arrows as points, against which to test arrowheads and labels."""

    def __init__(self, contents: Contents, nodes: Sequence[Box], router: Router) -> None:
        self._contents, self._routes = contents, router.routes
        self._shape = Box(0, nodes[0].half, nodes[0].is_circle)
        self._centres = np.array([node.centre for node in nodes])
        self._curves = {key: sampled(route.curve) for key, route in router.routes.items()}
        lengths = [len(curve) for curve in self._curves.values()]
        self._points = np.concatenate([np.empty(0, complex), *self._curves.values()])
        self._owners = np.repeat(np.arange(len(lengths)), lengths)
        self._thickness = np.repeat([contents.widths[key] / 2 for key in self._curves], lengths)
        # The middle of each head, and the radius of a disc that stands in for it.
        heads = [(self._head(key), head_size(contents.widths[key]).imag / 2) for key in self._curves]
        self._heads, self._head_radii = np.array([h for h, _ in heads], complex), np.array([r for _, r in heads])
        # Among many crossing arrows, a label beside one could be taken for another's.
        self._labels_on_arrows = router.crossings > max(5, len(nodes) / 2)

    def _head(self, key: Link) -> complex:
        *_, control, tip = self._routes[key].curve
        return tip + (control - tip) / abs(control - tip) * 0.75 * head_size(self._contents.widths[key]).real

    def blocked(self) -> int:
        """How many arrows brush a state that is not theirs, and how many states touch."""
        touching = (self._shape.distance(self._centres[:, None] - self._centres, self._shape.half) <= 0).sum()
        distances = (
            self._shape.distance(c[:, None] - np.delete(self._centres, key)) for key, c in self._curves.items()
        )
        return int(touching) - len(self._centres) + sum(bool((distance < CLEARANCE).any()) for distance in distances)

    def crowded_ends(self) -> int:
        """How many arrows have a head or a tail that touches another arrow."""
        count = 0
        for number, curve in enumerate(self._curves.values()):
            others, head, radius = self._owners != number, self._heads[number], self._head_radii[number]
            points, thickness = self._points[others], self._thickness[others]
            count += bool(
                (np.abs(points - head) - thickness < radius + 0.7).any()
                or (np.abs(points - curve[0]) - thickness < 2).any()
                or (np.abs(self._heads - head) - self._head_radii < radius + 0.5).sum() > 1
            )
        return count

    def labels(self) -> tuple[dict[Link, Label], int]:
        """A place for each label, and how many found none that is free. The most constrained choose first."""
        keys = list(self._curves)
        halves = np.array([self._contents.labels[key] / 2 for key in keys])
        places = [self._places(number, key) for number, key in enumerate(keys)]
        centres = np.full(len(keys), 1e9, complex)
        labels, stuck = {}, {}
        order = sorted(range(len(keys)), key=lambda number: (places[number][3] < _COLLISION).sum())
        for number in order * 3:
            times, sides, options, costs = places[number]
            centres[number] = 1e9
            distances = gap(options[:, None] - centres, halves + halves[number]).min(1)
            costs = (costs + _penalty(distances, 4.5, 10)).round(6)
            choice = costs.argmin()
            centres[number], stuck[number] = options[choice], costs[choice] >= _COLLISION
            box = Box(complex(options[choice]), complex(halves[number]))
            labels[keys[number]] = Label(float(times[choice]), complex(sides[choice]), box)
        return labels, int(sum(stuck.values()))

    def _places(self, number: int, key: Link) -> tuple[Numbers, Points, Points, Numbers]:
        """The times, sides and centres at which a label might go, and what each costs."""
        route, half, padding = self._routes[key], self._contents.labels[key] / 2, self._contents.padding
        times = _TIMES[:5] if route.loop else _TIMES
        tangents = along(route.curve, times + 0.01) - along(route.curve, times - 0.01)
        outside = 1j * tangents / np.abs(tangents) * (-1 if route.bend < 0 else 1)
        kinds = [(_compass(outside, 0.3), 0.0), (_compass(outside, 0.01), 0.05)]
        if not route.loop:
            kinds += [(-sides, cost + bool(route.bend)) for sides, cost in kinds]
            if self._labels_on_arrows:
                kinds = [(0 * outside, 0), *((sides, cost + 2.5) for sides, cost in kinds)]
        sides = np.concatenate([sides for sides, _ in kinds])
        costs = np.concatenate([cost + 2 * np.abs(times - 0.5) + 0.3 * (times != 0.5) for _, cost in kinds])
        times = np.tile(times, len(kinds))
        offsets = sides.real * (half.real + padding) + 1j * sides.imag * (half.imag + padding)
        centres = along(route.curve, times) + offsets
        # Between two free sides, take the one that faces away from the middle of the diagram, or else the upper.
        away = centres - self._centres.mean()
        costs += 0.01 * (1 - sides.imag) + 0.02 * ((away * sides.conj()).real < 0)
        near = _near(self._points, centres, half)
        distances = gap(centres[:, None] - self._points[near], half) - self._thickness[near]
        is_own = self._owners[near] == number
        costs += _COLLISION * ((distances[:, is_own].min(1, initial=np.inf) < 0.6) & (sides != 0))
        costs += _penalty(distances[:, ~is_own].min(1, initial=np.inf), np.where(sides == 0, 2, 5.5), 10)
        costs += _penalty(self._shape.distance(centres[:, None] - self._centres, half).min(1), 2, 4)
        costs += _penalty((gap(centres[:, None] - self._heads, half) - self._head_radii).min(1), 1.5, 2)
        return times, sides, centres, costs


def _near(points: Points, centres: Points, half: complex) -> Any:
    """Which points are near the box at one of the centres."""
    direction = np.exp(-0.5j * np.angle(((centres - centres.mean()) ** 2).sum()))
    turned, places, margin = points * direction, centres * direction, abs(half) + 10
    return (
        (turned.real > places.real.min() - margin)
        & (turned.real < places.real.max() + margin)
        & (turned.imag > places.imag.min() - margin)
        & (turned.imag < places.imag.max() + margin)
    )


def _compass(directions: Points, tolerance: float) -> Points:
    """The side that lies in each direction. A direction within the tolerance of an axis counts as on it."""
    across, up = (np.sign(part) * (np.abs(part) > tolerance) for part in (directions.real, directions.imag))
    sides: Points = across + 1j * up
    return sides


def _penalty(distances: Numbers, least: Any, comfortable: float) -> Numbers:
    penalty: Numbers = _COLLISION * (distances < least) + np.maximum(0, 1 - distances / comfortable)
    return penalty
