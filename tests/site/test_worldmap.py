import itertools
import math
import re

import pytest
from matplotlib.bezier import BezierSegment
from matplotlib.path import Path

from support.meshes import correlator, station, write_list
from udpmon.demo import mesh as demo_mesh
from udpmon.network import stations
from udpmon.site import worldmap
from udpmon.site.grids import Cell


def picture(tmp_path, *places):
    listed = [
        (station if index else correlator)(f"S{index}", latitude=north, longitude=east)
        for index, (north, east) in enumerate(places)
    ]
    drawn = worldmap.picture(stations.load(write_list(tmp_path, *listed)).stations, [], 1000, 600)
    return drawn, [pin.at for pin in sorted(drawn.pins, key=lambda pin: pin.station.name)]


def on_land(drawn, point):
    rings = (re.findall(r"(-?[\d.]+),(-?[\d.]+)", ring) for ring in drawn.land.split("Z")[:-1])
    inside = (Path([(float(x), float(y)) for x, y in ring]).contains_point(point) for ring in rings)
    return sum(inside) % 2 == 1


@pytest.mark.parametrize(
    ("inland", "at_sea"),
    [
        ((50.5, 6.9), (56, 3)),  # Effelsberg; the North Sea
        ((-33, 148.3), (20, -140)),  # Parkes; the Pacific, across the date line
        ((-25.9, 27.7), (0, -25)),  # Hartebeesthoek; the Atlantic
    ],
)
def test_stations_and_coasts_agree(tmp_path, inland, at_sea):
    drawn, points = picture(tmp_path, inland, at_sea)
    assert [on_land(drawn, point) for point in points] == [True, False]
    assert all(0 < x < 1000 and 0 < y < 600 for x, y in points)


def test_the_pacific_is_crossed_the_short_way(tmp_path):
    _, (new_zealand, hawaii) = picture(tmp_path, (-36.4, 174.7), (22.1, -159.7))
    assert new_zealand[0] < hawaii[0]
    assert new_zealand[1] > hawaii[1]


WORLD = {
    "JIVE": (52.81, 6.40),
    "Westerbork": (52.91, 6.60),
    "Effelsberg": (50.52, 6.88),
    "Onsala": (57.39, 11.92),
    "Jodrell": (53.23, -2.30),
    "Medicina": (44.52, 11.65),
    "Torun": (53.10, 18.56),
    "Yebes": (40.52, -3.09),
    "Hartebeesthoek": (-25.89, 27.69),
    "Tianma": (31.09, 121.14),
    "Parkes": (-33.00, 148.26),
    "Arecibo": (18.34, -66.75),
}


def pictures(tmp_path, names, size):
    listed = [
        (correlator if name == "JIVE" else station)(name, latitude=north, longitude=east)
        for name, (north, east) in WORLD.items()
        if name in names
    ]
    mesh = stations.load(write_list(tmp_path, *listed))
    cells = [Cell(*cell.key, None, None) for cell in mesh.cells()]
    return worldmap.pictures(mesh.stations, cells, *size)


@pytest.mark.parametrize("size", [(1100, 620), (360, 440)])
def test_a_worldwide_array_has_a_close_up_of_europe(tmp_path, size):
    world, europe = pictures(tmp_path, WORLD, size)
    named = [{pin.station.name for pin in each.pins if pin.label_at} for each in (europe, world)]
    assert named == [set(list(WORLD)[:8]), set(list(WORLD)[8:])]
    assert (len(europe.arcs), len(world.arcs), len(world.frames)) == (7, 4, 1)
    for each in (world, europe):
        signs = itertools.combinations((arc.sign_at for arc in each.arcs), 2)
        assert min(itertools.starmap(math.dist, signs)) >= 16, "no sign covers another"


def test_a_european_array_needs_no_close_up(tmp_path):
    assert len(pictures(tmp_path, ["JIVE", *list(WORLD)[2:8]], (1100, 620))) == 1


@pytest.mark.parametrize("size", [(1100, 620), (360, 440)])
def test_no_line_of_the_demo_runs_through_another_station(tmp_path, size):
    demo_mesh.write_stations(tmp_path / "stations.yaml")
    mesh = stations.load(tmp_path / "stations.yaml")
    cells = [Cell(*cell.key, None, None) for cell in mesh.cells()]
    (drawn,) = worldmap.pictures(mesh.stations, cells, *size)
    for arc in drawn.arcs:
        numbers = list(map(float, re.findall(r"-?[\d.]+", arc.outline)))
        line = BezierSegment(list(zip(numbers[::2], numbers[1::2])))([n / 200 for n in range(201)])
        others = [pin.at for pin in drawn.pins if pin.station.address not in arc.cell[:2]]
        assert min(math.dist(point, pin) for point in line for pin in others) > 8, arc.cell[:2]
