"""Stations, paths and land, projected to fit a picture."""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Iterable, Mapping, NamedTuple, Sequence, Tuple

from udpmon.base import jsonio
from udpmon.network.model import Station
from udpmon.site.arcs import Arc, Point, draw
from udpmon.site.grids import Cell

Box = Tuple[float, float, float, float]  # left, top, right, bottom

_LEAST_SPAN_DEGREES = 12
_MARGIN = 1.35
# Stations within this share of the picture's width of one of them get a picture of their own.
_CROWDED_SHARE = 0.09
_LONGEST_LABEL_SHARE = 0.45  # of the picture's width
_LEAST_CROWD = 3
_MOST_CLOSE_UPS = 3
_LEAST_ZOOM = 2.5
_LETTER_WIDTH, _LINE_HEIGHT, _LABEL_GAP = 8.0, 15, 9


class Pin(NamedTuple):
    station: Station
    at: Point
    label: str
    label_at: Point | None  # the left end of its baseline; None if a close-up names it


class Frame(NamedTuple):
    """Where a close-up is."""

    box: Box
    label: str
    label_at: Point


class Picture(NamedTuple):
    width: int
    height: int
    land: str  # SVG path data
    pins: list[Pin]
    arcs: list[Arc]
    frames: list[Frame]


def pictures(
    stations: Iterable[Station], cells: Sequence[Cell], width: int, height: int
) -> list[Picture]:
    """All the stations, and then a close-up of each place where they crowd together."""
    stations = list(stations)
    crowds = _crowds(_places(stations), width, height)
    close_ups = [picture(crowd, cells, width, height) for crowd in crowds]
    return [picture(stations, cells, width, height, crowds), *close_ups]


def picture(
    stations: Iterable[Station],
    cells: Sequence[Cell],
    width: int,
    height: int,
    crowds: Sequence[Sequence[Station]] = (),
) -> Picture:
    """The stations that have a position, of which there must be one, and their paths.

    A crowd's names, and the paths within it, are left to its close-up.
    """
    places = _places(stations)
    view = _View(list(places.values()), width, height)
    points = {station.address: view.station(place) for station, place in places.items()}
    crowd_of = {station.address: n for n, crowd in enumerate(crowds) for station in crowd}
    shown = [
        cell
        for cell in cells
        if {cell.sender, cell.receiver} <= points.keys()
        and crowd_of.get(cell.sender, -1) != crowd_of.get(cell.receiver)
    ]
    arcs = draw(shown, points)
    boxes = [_around([points[station.address] for station in crowd]) for crowd in crowds]
    taken = [*boxes, *(_square(point, 7) for point in points.values())]
    taken += [_square(arc.sign_at, 8) for arc in arcs]

    def label(text: str, beside: Point) -> Point:
        taken.append(_label_box(text, beside, taken, width))
        return taken[-1][0], taken[-1][3] - 3

    frames = [
        Frame(box, f"Close-up {n}", label(f"Close-up {n}", ((box[0] + box[2]) / 2, box[1] + 6)))
        for n, box in enumerate(boxes, 1)
    ]
    pins = []
    for station in sorted(places, key=lambda station: station.receives):
        at, name = points[station.address], _shortened(station.name, width)
        label_at = None if station.address in crowd_of else label(name, at)
        pins.append(Pin(station, at, name, label_at))
    return Picture(width, height, _land(view), pins, arcs, frames)


def _places(stations: Iterable[Station]) -> dict[Station, Point]:
    return {
        station: (station.longitude, station.latitude)
        for station in stations
        if station.longitude is not None and station.latitude is not None
    }


def _crowds(places: Mapping[Station, Point], width: int, height: int) -> list[list[Station]]:
    """The largest groups of close neighbours that a picture of their own would spread out."""
    view = _View(list(places.values()), width, height)
    left = {station: view.station(place) for station, place in places.items()}
    crowds: list[list[Station]] = []
    while left and len(crowds) < _MOST_CLOSE_UPS:
        groups = (
            [one for one, at in left.items() if math.dist(at, centre) < _CROWDED_SHARE * width]
            for centre in left.values()
        )
        crowd = max(groups, key=len)
        if len(crowd) < _LEAST_CROWD:
            break
        if _View([places[one] for one in crowd], width, height).scale > _LEAST_ZOOM * view.scale:
            crowds.append(crowd)
        for station in crowd:
            del left[station]
    return crowds


def _shortened(name: str, width: int) -> str:
    most = int(_LONGEST_LABEL_SHARE * width / _LETTER_WIDTH)
    return name if len(name) <= most else name[: most - 1].rstrip() + "\N{HORIZONTAL ELLIPSIS}"


def _around(points: Sequence[Point]) -> Box:
    xs, ys = zip(*points)
    return round(min(xs) - 8), round(min(ys) - 8), round(max(xs) + 8), round(max(ys) + 8)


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
