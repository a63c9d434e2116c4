import re

import pytest
from matplotlib.path import Path

from support.meshes import correlator, station, write_list
from udpmon.network import stations
from udpmon.site import worldmap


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
