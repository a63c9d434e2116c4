"""udpmon schedule"""

from __future__ import annotations

import argparse

from udpmon.base.errors import EXIT_OK
from udpmon.base.formatting import format_count, format_rate, format_time, format_volume
from udpmon.base.jsonio import Json, dumps
from udpmon.base.times import iso_time
from udpmon.network import schedules, stations, vex
from udpmon.views import text
from udpmon.views.tables import Column, Table

_HEADINGS = ("Station", "First scan", "Last scan ends", "Scans", "Rate", "Data", "Modes")
_NUMERIC = ("Scans", "Rate", "Data")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "examples:\n  udpmon schedule n17c3.vex\n  udpmon schedule r1900.vex --json"
    parser.add_argument("file", metavar="FILE", help="a VEX 1.5 or VEX 2 schedule")
    parser.add_argument(
        "--stations",
        metavar="LIST",
        help="a station list, whose modes settle what the schedule leaves open",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    experiment = vex.load(args.file)
    if args.stations:
        experiment = schedules.as_listed(experiment, stations.load_names(args.stations).stations)
    print(dumps(_as_json(experiment), 2) if args.json else _as_text(experiment))
    return EXIT_OK


def _as_json(experiment: vex.Experiment) -> Json:
    return {
        "schema": 1,
        "experiment": experiment.name,
        "stations": list(map(_station_json, experiment.stations.values())),
        "notes": list(experiment.notes),
    }


def _station_json(station: vex.ScheduledStation) -> Json:
    fastest = station.setups[0] if station.setups else None
    return {
        "code": station.code,
        "start": iso_time(station.window[0] // 1),
        "end": iso_time(station.window[1] // 1),
        "scans": len(station.scans),
        "data-rate": round(fastest.data_bps) if fastest else None,
        "channels": fastest.channels if fastest else None,
        "mode": fastest.mode.name if fastest and fastest.mode else None,
        "modes": [mode.name for mode in station.modes],
        "bytes": station.data_bytes,
        "assumed": station.assumptions,
    }


def _as_text(experiment: vex.Experiment) -> str:
    found = experiment.stations.values()
    table = Table(
        text.printable(f"{experiment.name}: {format_count(len(found), 'station')}"),
        [Column(heading, "", heading in _NUMERIC) for heading in _HEADINGS],
        list(map(_row, found)),
    )
    notes = [*experiment.assumptions, *experiment.notes]
    return "\n".join([*text.table_lines(table), *text.section("Notes", notes)])


def _row(station: vex.ScheduledStation) -> list[str]:
    return [
        station.code,
        *map(format_time, station.window),
        format_count(len(station.scans)),
        format_rate(station.setups[0].data_bps) if station.setups else "-",
        format_volume(station.data_bytes),
        ", ".join(mode.name for mode in station.modes) or "-",
    ]
