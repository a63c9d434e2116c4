"""``udpmon mesh``: from a station list to the files that run and show its tests."""

from __future__ import annotations

import argparse
import sys
import time
from pathlib import Path

from udpmon.base.errors import EXIT_OK, InputError
from udpmon.base.formatting import format_duration, format_percent, format_rate
from udpmon.network import stations
from udpmon.network.model import Mesh
from udpmon.perfsonar.mesh import files, review, workload
from udpmon.perfsonar.mesh.tasks import tasks
from udpmon.views.tables import Column, Table
from udpmon.views.text import table_lines

MOST_SHOWN = 20

_EPILOG = """\
A station list in YAML; docs/reference/station-list.md has every key, and the CSV form:

  esmond: https://archive.example.net/esmond/perfsonar/archive/
  stations:
    - {name: Onsala, role: telescope, host: ps.onsala.example.net, modes: VDIF_8000-1024-16-2}
    - {name: JIVE, role: correlator, host: ps.jive.example.net}

docs/guide/mesh.md says where each file goes.
"""
_COLUMNS = [
    Column("Station", "", numeric=False),
    Column("Host", "", numeric=False),
    *(Column(heading, "") for heading in ("Tests", "Exclusive", "Of period", "Peak on the wire")),
]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = _EPILOG
    parser.add_argument("stations", metavar="STATIONS", help="the station list, in YAML or CSV")
    parser.add_argument("--out", metavar="DIR", help="where to write; without it, only check")


def run(args: argparse.Namespace) -> int:
    if args.out == "":
        raise InputError("--out is empty; name a folder")
    mesh = stations.load(args.stations)
    planned = tasks(mesh)
    loads = workload.of(mesh, planned)
    faults = review.faults(mesh, loads)
    if faults:
        listed = "".join(f"\n  - {fault}" for fault in _first(faults))
        raise InputError(f"{args.stations}: this mesh cannot work:{listed}")
    notes = _first(list(review.notes(mesh, loads, time.time())))
    lines = table_lines(_table(mesh, loads))
    if args.out is not None:
        texts = files.render(mesh, planned, loads)
        files.write(Path(args.out), texts)
        lines += ["", f"Wrote {len(texts)} files into {args.out}."]
        old = files.leftovers(Path(args.out), texts)
        notes += _first([f"{name} is not of this mesh; remove it" for name in old])
    print("\n".join(lines))
    for note in notes:
        print(f"udpmon mesh: note: {note}", file=sys.stderr)
    return EXIT_OK


def _first(lines: list[str]) -> list[str]:
    more = [f"and {len(lines) - MOST_SHOWN} more"] if len(lines) > MOST_SHOWN else []
    return lines[:MOST_SHOWN] + more


def _table(mesh: Mesh, loads: list[workload.Workload]) -> Table:
    period_s = mesh.settings.period_s
    rows = [
        [
            load.station.id,
            load.station.node,
            str(len(load.cells)),
            format_duration(load.exclusive_s),
            format_percent(load.exclusive_s / period_s),
            format_rate(load.peak_wire_rate),
        ]
        for load in loads
    ]
    title = f"{mesh.settings.name}: each host's load in a period of {format_duration(period_s)}"
    return Table(title, _COLUMNS, rows)
