"""Stations, paths and land, projected to fit a picture."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Iterable, NamedTuple, Sequence, Tuple

from udpmon.base import jsonio
from udpmon.network.model import Station
from udpmon.site.grids import Cell

Point = Tuple[float, float]
Box = Tuple[float, float, float, float]  # left, top, right, bottom

_LEAST_SPAN_DEGREES = 12
_MARGIN = 1.35
_LOOP = 50
_LETTER_WIDTH, _LINE_HEIGHT, _LABEL_GAP = 8.0, 15, 9


class Pin(NamedTuple):
    station: Station
    at: Point
    label_at: Point  # the left end of its baseline


class Arc(NamedTuple):
    cell: Cell
    outline: str  # SVG path data
    sign_at: Point


class Picture(NamedTuple):
    width: int
    height: int
    land: str  # SVG path data
    pins: list[Pin]
    arcs: list[Arc]


def picture(stations: Iterable[Station], cells: Sequence[Cell], width: int, height: int) -> Picture:
    """The stations that have a position, of which there must be one, and their paths."""
    places = {
        station: (station.longitude, station.latitude)
        for station in stations
        if station.longitude is not None and station.latitude is not None
    }
    view = _View(list(places.values()), width, height)
    points = {station.address: view.station(place) for station, place in places.items()}
    arcs = [
        _arc(cell, points[cell.sender], points[cell.receiver])
        for cell in reversed(cells)  # the worst are drawn last, on top
        if cell.sender in points and cell.receiver in points
    ]
    taken = [_square(point, 7) for point in points.values()]
    taken += [_square(arc.sign_at, 8) for arc in arcs]
    pins = []
    for station in sorted(places, key=lambda station: station.receives):
        taken.append(_label_box(station.name, points[station.address], taken, width))
        pins.append(Pin(station, points[station.address], (taken[-1][0], taken[-1][3] - 3)))
    return Picture(width, height, _land(view), pins, arcs)


class _View:
    """An equirectangular projection, true to scale at the stations' middle latitude."""

    def __init__(self, places: Sequence[Point], width: int, height: int) -> None:
        self.width, self.height = width, height
        # The picture is cut at the widest gap between stations, which may not be 180 degrees.
        longitudes = sorted(longitude % 360 for longitude, _ in places)
        pairs = zip(longitudes, [*longitudes[1:], longitudes[0] + 360])
        gap, west = max((after - before, after) for before, after in pairs)
        south, north = (pick(latitude for _, latitude in places) for pick in (min, max))
        self.centre = ((west + (360 - gap) / 2 + 180) % 360 - 180, (south + north) / 2)
        self.squeeze = max(math.cos(math.radians(self.centre[1])), 0.3)
        across = min(max(360 - gap, _LEAST_SPAN_DEGREES) * _MARGIN, 380) * self.squeeze
        down = max(north - south, _LEAST_SPAN_DEGREES) * _MARGIN
        self.scale = min(width / across, height / down)

    def project(self, longitude: float, latitude: float) -> Point:
        return (
            round(self.width / 2 + (longitude - self.centre[0]) * self.squeeze * self.scale, 1),
            round(self.height / 2 - (latitude - self.centre[1]) * self.scale, 1),
        )

    def station(self, place: Point) -> Point:
        nearest = (place[0] - self.centre[0] + 180) % 360 - 180 + self.centre[0]
        return self.project(nearest, place[1])


@lru_cache(maxsize=None)
def _rings() -> list[tuple[list[float], list[float]]]:
    land = jsonio.loads(Path(__file__).with_name("land.json").read_bytes())

    def degrees(steps: list[int]) -> list[float]:
        return [total / land["steps-per-degree"] for total in accumulate(steps)]

    return [(degrees(ring[0::2]), degrees(ring[1::2])) for ring in land["rings"]]


def _land(view: _View) -> str:
    outlines = []
    for longitudes, latitudes in _rings():
        for turn in (-360, 0, 360):
            corners = (
                *view.project(min(longitudes) + turn, max(latitudes)),
                *view.project(max(longitudes) + turn, min(latitudes)),
            )
            if _overlap(corners, (0, 0, view.width, view.height)):
                points = (view.project(x + turn, y) for x, y in zip(longitudes, latitudes))
                outlines.append("M" + " ".join(f"{x:g},{y:g}" for x, y in points) + "Z")
    return "".join(outlines)


def _arc(cell: Cell, start: Point, end: Point) -> Arc:
    """The line of one path, bent to its left so that the two directions of a pair lie apart."""
    (x0, y0), (x2, y2) = start, end
    length = math.hypot(x2 - x0, y2 - y0)
    left = ((y2 - y0) / length, (x0 - x2) / length) if length else (0.0, -1.0)
    # Between close neighbours it loops out, or the stations would hide its sign.
    bend = max(length * 0.15, _LOOP - length)
    x1, y1 = (x0 + x2) / 2 + left[0] * bend, (y0 + y2) / 2 + left[1] * bend
    # Nearer the sender, since paths crowd together at a correlator.
    along = 0.4
    weights = ((1 - along) ** 2, 2 * along * (1 - along), along**2)
    x, y = (sum(w * v for w, v in zip(weights, axis)) for axis in ((x0, x1, x2), (y0, y1, y2)))
    return Arc(cell, f"M{x0},{y0}Q{x1:.1f},{y1:.1f} {x2},{y2}", (round(x, 1), round(y, 1)))


def _label_box(name: str, at: Point, taken: Sequence[Box], width: int) -> Box:
    """The place beside a station that covers least of what is already drawn."""
    x, y = at
    length = len(name) * _LETTER_WIDTH
    right, left, middle = x + _LABEL_GAP, x - _LABEL_GAP - length, x - length / 2
    above, level, below = y - _LABEL_GAP - _LINE_HEIGHT, y - _LINE_HEIGHT / 2, y + _LABEL_GAP
    corners = [(right, level), (left, level), (middle, above), (middle, below)]
    corners += [(side, row) for side in (right, left) for row in (above, below)]
    inside = ((max(2, min(edge, width - length - 2)), top) for edge, top in corners)
    boxes = [(edge, top, edge + length, top + _LINE_HEIGHT) for edge, top in inside]
    return min(boxes, key=lambda box: sum(_overlap(box, other) for other in taken))


def _square(centre: Point, reach: float) -> Box:
    return centre[0] - reach, centre[1] - reach, centre[0] + reach, centre[1] + reach


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]
