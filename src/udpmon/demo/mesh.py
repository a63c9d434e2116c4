"""The demo's second part: a small mesh, in which one path is faulty."""

from __future__ import annotations

import random
import time
from pathlib import Path
from typing import Iterator

import yaml

from udpmon.base.jsonio import Json, utc
from udpmon.demo import loopback
from udpmon.demo.relay import Rule
from udpmon.network import stations
from udpmon.network.model import Cell

_FAULTY_PATH = ("medicina", "jive")

# Slow enough for a relay in Python, and for the smallest socket buffer.
_MODE = "VDIF_1000-32-1-2"
STATIONS = (
    ("Onsala", "telescope", 57.39, 11.92),
    ("Jodrell Bank", "telescope", 53.23, -2.30),
    ("Medicina", "telescope", 44.52, 11.65),
    ("Yebes", "telescope", 40.52, -3.09),
    ("JIVE", "correlator", 52.81, 6.40),
    ("Bonn", "correlator", 50.73, 7.07),
)
_OBSERVING = "Yebes"
_HOUR_S = 3600


def write_stations(path: Path) -> None:
    listed: list[Json] = []
    for number, (name, role, latitude, longitude) in enumerate(STATIONS, 11):
        place = {"host": f"127.0.0.{number}", "latitude": latitude, "longitude": longitude}
        listed.append({"name": name, "role": role, **place})
        if name == _OBSERVING:
            start, end = (utc(time.time() + hours * _HOUR_S)[:16] + "Z" for hours in (-1, 7))
            listed[-1]["observing"] = [{"start": start, "end": end}]
    settings = {
        "version": 1,
        "mesh": "Demo on loopback",
        "period": "1d",
        "duration": "2s",
        "modes": [_MODE],
        "loss-warn": 0.0005,  # two seconds are too few to show the usual 0.0001
    }
    path.write_text(yaml.safe_dump({**settings, "stations": listed}, sort_keys=False))


def run(station_list: Path) -> Iterator[tuple[Cell, Json]]:
    """Measure each path in turn."""
    for cell in stations.load(station_list).cells():
        spec = {**_spec(cell), "interval": "PT0.1S"}
        yield cell, loopback.measure(spec, _faults() if is_faulty(cell) else None)


def diagnose(station_list: Path) -> Json:
    """Diagnose the faulty path."""
    (cell,) = filter(is_faulty, stations.load(station_list).cells())
    spec = {**_spec(cell), "measurement": "diagnose", "duration": "PT12S"}
    return loopback.measure(spec, _faults())


def _spec(cell: Cell) -> Json:
    return {key: value for key, value in cell.spec.raw.items() if not key.endswith("-node")}


def is_faulty(cell: Cell) -> bool:
    return (cell.path.sender.id, cell.path.receiver.id) == _FAULTY_PATH


def _faults() -> Rule:
    """Scattered loss, some late packets, and one outage."""
    dice = random.Random(1)

    def rule(number: int, packet: bytes) -> list[tuple[float, bytes]]:
        throw = dice.random()
        if throw < 0.01 or 4900 <= number < 5060:
            return []
        return [(dice.uniform(0.0005, 0.003) if throw > 0.995 else 0.0, packet)]

    return rule
