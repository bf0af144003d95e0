"""The arrows between states that have been placed: how far each bends, and where each loop goes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from exactmarkov.documents.geometry import (
    Box,
    Curve,
    Points,
    along,
    angle_between,
    angle_of,
    bent,
    crosses,
    heading,
    looped,
    sampled,
    segment_distance,
)
from exactmarkov.documents.placement import Link

CLEARANCE = 4.0
"""The least room between an arrow and a state that it passes."""

_DETOURS = [sign * bend for bend in (15, 25, 35, 45, 55, 65, 75, 85) for sign in (1, -1)]
_TIMES = np.linspace(0, 1, 10)


@dataclass(frozen=True)
class Route:
    """An arrow's curve. ``bend`` is to the left; a loop has ``loop``: its angles out and in, and its reach."""

    curve: Curve
    bend: int = 0
    loop: tuple[int, int, int] | None = None


class Router:
    """Routes short links first, and each as straight as the states and the earlier links allow."""

    def __init__(self, nodes: Sequence[Box], links: Sequence[Link], labels: Mapping[Link, complex]) -> None:
        """``labels`` has the size of the label for each arrow, by source and target."""
        self._nodes, self._labels = nodes, labels
        self._centres = np.array([node.centre for node in nodes])
        self._ends: list[list[complex]] = [[] for _ in nodes]
        self._spines = np.empty((0, len(_TIMES)), complex)
        self._directions: list[dict[int, float]] = [{} for _ in nodes]
        self.routes: dict[Link, Route] = {}
        self.crossings = self.detours = 0
        for i, j in links:
            others = np.delete(self._centres, [i, j])
            if (segment_distance(others, self._centres[i], self._centres[j]) > nodes[0].half.imag).all():
                self._directions[i][j] = angle_of(self._centres[j] - self._centres[i])
                self._directions[j][i] = self._directions[i][j] + 180
        for link in sorted(links, key=lambda link: round(abs(self._centres[link[0]] - self._centres[link[1]]))):
            self._add_link(*link, may_swerve=len(links) <= 3 * len(nodes))
        for i in range(len(nodes)):
            if (i, i) in labels:
                self._add_loop(i)

    def _spread(self, i: int, j: int) -> int:
        """How far the two arrows of a link bend apart: they share the angle to the next link evenly."""
        spread = 20.0
        for here, there in (i, j), (j, i):
            if there not in self._directions[here]:
                return 9
            angles = sorted(angle % 360 for angle in self._directions[here].values())
            gaps = np.diff([*angles, angles[0] + 360])
            place = angles.index(self._directions[here][there] % 360)
            is_crowded = (here, here) in self._labels and gaps.max() < 119
            spread = min(spread, min(gaps[place], gaps[place - 1]) / (6 if is_crowded and gaps.min() > 80 else 4))
        return max(1, round(spread))

    def _add_link(self, i: int, j: int, *, may_swerve: bool) -> None:
        arrows = [arrow for arrow in ((i, j), (j, i)) if arrow in self._labels]
        spread = self._spread(i, j) if len(arrows) == 2 else 0
        options = []
        # With equal costs the first wins, so an arrow swerves to its own left: forward above a line, back below it.
        for swerve in [0, *(detour if arrows[0] == (i, j) else -detour for detour in _DETOURS)]:
            bends = {(a, b): spread + (swerve if a == i else -swerve) for a, b in arrows}
            routes = {(a, b): Route(bent(self._nodes[a], self._nodes[b], bend), bend) for (a, b), bend in bends.items()}
            spine = along(bent(self._nodes[i], self._nodes[j], swerve), _TIMES)
            earlier = self._spines[:, :, None]
            crossings = int(crosses(earlier[:, :-1], earlier[:, 1:], spine[:-1], spine[1:]).sum())
            trouble = sum(self._trouble(arrow, route.curve) for arrow, route in routes.items())
            cost = trouble + crossings + (0.3 + abs(swerve) / 100 if swerve else 0)
            options.append((round(cost, 6), len(options), swerve, crossings, spine, routes))
            if not swerve and (cost < 0.4 or (not may_swerve and trouble < 20)):
                break
        *_, swerve, crossings, spine, routes = min(options)
        self.crossings += crossings
        self.detours += bool(swerve)
        self._spines = np.vstack([self._spines, spine])
        for (a, b), route in routes.items():
            self._keep(a, b, route)

    def _keep(self, source: int, target: int, route: Route) -> None:
        self.routes[source, target] = route
        self._ends[source].append(route.curve[0])
        self._ends[target].append(route.curve[3])

    def _clearance(self, points: Points, own: Collection[int]) -> float:
        others = np.delete(self._centres, list(own))
        shape = Box(0, self._nodes[0].half, self._nodes[0].is_circle)
        return float(shape.distance(points[:, None] - others).min(initial=np.inf))

    def _trouble(self, arrow: Link, curve: Curve) -> float:
        """Passing close to a state, and starting or ending close to another arrow."""
        clearance = self._clearance(sampled(curve, 5), arrow)
        ends = [abs(end - other) for i, end in zip(arrow, curve[::3]) for other in self._ends[i]]
        crowding = sum(max(0, 1 - distance / 5) for distance in ends)
        return 20 * (clearance < CLEARANCE + 1) + max(0, 1 - clearance / 14) + 3 * crowding

    def _add_loop(self, i: int) -> None:
        node, size = self._nodes[i], self._labels[i, i]
        taken = [angle_of(end - node.centre) for end in self._ends[i]]
        drawn = np.concatenate([np.empty(0), *(sampled(route.curve, 4) for route in self.routes.values())])
        drawn = drawn[node.distance(drawn) < 50 + abs(size)]
        outward = node.centre - self._centres.mean()
        reach = round(17 + 0.4 * node.half.imag)

        def option(angle: int) -> tuple[float, Route]:
            room = min((angle_between(angle, other) for other in taken), default=180)
            # The loop's feet stay about the same distance apart, on a circle and on each side of a rectangle.
            spread = round(min(19, max(room / 2, 9), 280 / abs(node.border(angle) - node.centre)))
            loop = angle + spread, angle - spread, reach
            curve, ray = looped(node, *loop), heading(angle)
            label = Box(along(curve, 0.5) + complex(ray.real * size.real, ray.imag * size.imag) / 2 + 2 * ray, size / 2)
            points = np.append(sampled(curve, 4), label.centre)
            near = np.minimum(np.abs(drawn[:, None] - points).min(1), label.distance(drawn)).min(initial=np.inf)
            cost = max(0, 1 - near / 5) + max(0, 1 - self._clearance(points, [i]) / 14) - room / 400
            cost += (0.015 if node.is_circle else 0.3) * (angle % 90 > 0) + 0.008 * (angle % 45 > 0) - 0.002 * ray.imag
            return round(cost - 0.01 * (ray.conjugate() * outward).real / (abs(outward) + 1), 6), Route(curve, 0, loop)

        angles = range(-90, 270, 15) if node.is_circle else [90, -90, 0, 180, 50, 130, -50, -130]
        self._keep(i, i, min(map(option, angles), key=lambda found: found[0])[1])
