"""The lines of the map's paths, bent so that each can be seen and clicked."""

from __future__ import annotations

import math
from itertools import product
from typing import Iterable, Mapping, NamedTuple, Sequence, Tuple

from udpmon.site.grids import Cell

Point = Tuple[float, float]
Curve = Tuple[Point, Point, Point]  # the start, the control point and the end

# These are tried in turn. A bend is to the left, so that the two directions of a pair lie apart.
_BENDS = (0.15, 0.27, 0.04, 0.39, -0.1)
# A sign stands nearer the sender if it can, since paths crowd together at a correlator.
_PLACES = (0.4, 0.3, 0.5, 0.22, 0.6, 0.14, 0.7, 0.8)
_LOOP = 50
_SQUARE = 12  # Lines are crowded if they pass through the same squares of this size.
_SIGN_DIAMETER = 18


class Arc(NamedTuple):
    cell: Cell
    outline: str  # SVG path data
    sign_at: Point


class _Marks:
    """Points, filed by the squares around them, so that a large mesh is quick to search."""

    def __init__(self, points: Iterable[Point]) -> None:
        self._near: dict[Point, list[Point]] = {}
        for point in points:
            self.add(point)

    def add(self, point: Point) -> None:
        x, y = _square(point, _SIGN_DIAMETER)
        for square in product((x - 1, x, x + 1), (y - 1, y, y + 1)):
            self._near.setdefault(square, []).append(point)

    def within(self, point: Point, reach: float) -> list[Point]:
        """The reach is at most a sign's diameter."""
        near = self._near.get(_square(point, _SIGN_DIAMETER), ())
        return [mark for mark in near if math.dist(point, mark) < reach]

    def room(self, point: Point) -> float:
        """The distance to the nearest, as far as it matters to a sign."""
        near = self.within(point, _SIGN_DIAMETER)
        return min((math.dist(point, mark) for mark in near), default=_SIGN_DIAMETER)


def draw(worst_first: Sequence[Cell], points: Mapping[str, Point]) -> list[Arc]:
    """In the order of drawing. The worst have the first choice of room, and lie on top."""
    stations, marks = _Marks(points.values()), _Marks(points.values())
    crossed: set[Point] = set()
    arcs = []
    for cell in worst_first:
        curve = _freest((points[cell.sender], points[cell.receiver]), stations, crossed)
        crossed.update(_square(point, _SQUARE) for point in _along(curve))
        sign_at = max((_at(curve, along) for along in _PLACES), key=marks.room)
        marks.add(sign_at)
        outline = "M{},{}Q{},{} {},{}".format(*curve[0], *curve[1], *curve[2])
        arcs.append(Arc(cell, outline, sign_at))
    return arcs[::-1]


def _freest(ends: tuple[Point, Point], stations: _Marks, crossed: set[Point]) -> Curve:
    """A line that runs through another station would look like that station's path."""
    own = {station for end in ends for station in stations.within(end, _SIGN_DIAMETER)}

    def crowding(curve: Curve) -> tuple[bool, int]:
        line = _along(curve)
        touches = any(not own.issuperset(stations.within(point, _SQUARE)) for point in line)
        # One crossing cannot always be helped, and is no reason for a detour.
        return touches, len({_square(point, _SQUARE) for point in line} & crossed) // 3

    return min((_curve(*ends, bend) for bend in _BENDS), key=crowding)


def _curve(start: Point, end: Point, share: float) -> Curve:
    (x0, y0), (x2, y2) = start, end
    length = math.dist(start, end)
    left = ((y2 - y0) / length, (x0 - x2) / length) if length else (0.0, -1.0)
    # Between close neighbours it loops out, or the stations would hide its sign.
    bend = share * max(length, (_LOOP - length) / _BENDS[0])
    control = round((x0 + x2) / 2 + left[0] * bend, 1), round((y0 + y2) / 2 + left[1] * bend, 1)
    return start, control, end


def _at(curve: Curve, along: float) -> Point:
    (x0, y0), (x1, y1), (x2, y2) = curve
    a, b, c = (1 - along) ** 2, 2 * along * (1 - along), along**2
    return round(a * x0 + b * x1 + c * x2, 1), round(a * y0 + b * y1 + c * y2, 1)


def _along(curve: Curve) -> list[Point]:
    steps = max(int(math.dist(curve[0], curve[2]) / _SQUARE), 4)
    return [_at(curve, step / steps) for step in range(1, steps)]


def _square(point: Point, size: int) -> Point:
    return point[0] // size, point[1] // size
