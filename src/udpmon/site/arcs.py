"""The lines of the map's paths, bent so that each can be seen and clicked."""

from __future__ import annotations

import math
from typing import Mapping, NamedTuple, Sequence, Tuple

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


def draw(worst_first: Sequence[Cell], points: Mapping[str, Point]) -> list[Arc]:
    """In the order of drawing. The worst have the first choice of room, and lie on top."""
    crossed: set[Point] = set()
    marks = list(points.values())
    arcs = []
    for cell in worst_first:
        curves = [_curve(points[cell.sender], points[cell.receiver], bend) for bend in _BENDS]
        # One crossing cannot always be helped, and is no reason for a detour.
        curve = min(curves, key=lambda each: len(_squares(each) & crossed) // 3)
        crossed |= _squares(curve)
        sign_at = max((_at(curve, along) for along in _PLACES), key=lambda at: _room(at, marks))
        marks.append(sign_at)
        arcs.append(
            Arc(cell, "M{},{}Q{},{} {},{}".format(*curve[0], *curve[1], *curve[2]), sign_at)
        )
    return arcs[::-1]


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


def _squares(curve: Curve) -> set[Point]:
    steps = max(int(math.dist(curve[0], curve[2]) / _SQUARE), 4)
    along = (_at(curve, step / steps) for step in range(1, steps))
    return {(x // _SQUARE, y // _SQUARE) for x, y in along}


def _room(point: Point, marks: Sequence[Point]) -> float:
    """The distance to the nearest mark, as far as it matters."""
    return min(_SIGN_DIAMETER, *(math.dist(point, mark) for mark in marks))
