"""``udpmon mesh``: from a station list to the files that run and show its tests."""

from __future__ import annotations

import argparse
import os
import sys
import time
from pathlib import Path

from udpmon.alerts import nagios_objects, prometheus
from udpmon.base import textfile
from udpmon.base.errors import EXIT_OK, InputError
from udpmon.base.formatting import format_duration, format_percent, format_rate
from udpmon.base.hosts import canonical_host
from udpmon.network import stations
from udpmon.network.model import Mesh
from udpmon.perfsonar.mesh import archives, files, review, workload
from udpmon.perfsonar.mesh.tasks import tasks
from udpmon.rounds import setup
from udpmon.safety import secret
from udpmon.views.tables import Column, Table
from udpmon.views.text import table_lines

MOST_SHOWN = 20
_HIDDEN_FROM_SERVICES = ("/home/", "/root/", "/tmp/", "/var/tmp/")

_EPILOG = """\
A station list in YAML; docs/reference/station-list.md has every key, and the CSV form:

  esmond: https://archive.example.net/esmond/perfsonar/archive/
  stations:
    - {name: Onsala, role: telescope, host: ps.onsala.example.net, modes: VDIF_8000-1024-16-2}
    - {name: JIVE, role: correlator, host: ps.jive.example.net}

With 'via: serve' in place of the archive, the hosts need no perfSONAR.
docs/guide/mesh.md and docs/guide/rounds.md say where each file goes.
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
    parser.add_argument(
        "--central",
        metavar="HOST",
        action="append",
        default=[],
        help="with 'via: serve', a host that the stations take orders from, as they see it; may be"
        " repeated (default: this host)",
    )
    parser.add_argument(
        "--grafana-datasource",
        metavar="NAME",
        help="Grafana's data source for the archive (default: the one that pSConfig's agent makes"
        " for it, or else perfSONAR's own)",
    )


def run(args: argparse.Namespace) -> int:
    if args.out == "":
        raise InputError("--out is empty; name a folder")
    mesh = stations.load(args.stations, with_circuits=True)
    served = mesh.settings.via == "serve"
    if args.central and not served:
        raise InputError(f"--central goes with the setting 'via: serve'; add it to {args.stations}")
    if args.grafana_datasource and (served or not archives.opensearch_url(mesh.settings)):
        raise InputError(
            "--grafana-datasource is for a mesh of pScheduler nodes whose list names 'opensearch'"
            " or 'logstash'; no other has Grafana dashboards"
        )
    planned = tasks(mesh)
    loads = workload.of(mesh, planned)
    faults = review.faults(mesh, loads)
    if faults:
        listed = "".join(f"\n  - {fault}" for fault in _first(faults))
        raise InputError(f"{args.stations}: this mesh cannot work:{listed}")
    notes = _first(list(review.notes(mesh, loads, time.time())))
    lines = table_lines(_table(mesh, loads))
    if args.out is not None:
        said: list[str] = []
        if served:
            texts = _served_files(args, mesh, loads, said, notes)
        else:
            texts = files.render(mesh, planned, loads, args.grafana_datasource)
        texts.update(_alert_files(mesh, _list_name(args.stations)))
        files.write(Path(args.out), texts)
        lines += ["", f"Wrote {len(texts)} files into {args.out}.", *said]
        old = files.leftovers(Path(args.out), texts)
        notes += _first([f"{name} is not of this mesh; remove it" for name in old])
    print("\n".join(lines))
    for note in notes:
        print(f"udpmon mesh: note: {note}", file=sys.stderr)
    return EXIT_OK


def _list_name(path: str) -> str:
    """What the list is called in /etc/udpmon. Its ending may say which form it has."""
    ending = Path(path).suffix.lower()
    return "stations" + (ending if ending[1:].isalpha() and ending.isascii() else "")


def _served_files(
    args: argparse.Namespace,
    mesh: Mesh,
    loads: list[workload.Workload],
    said: list[str],
    notes: list[str],
) -> dict[str, str]:
    """It adds what the user should know to `said`, and its doubts to `notes`."""
    hosts = list(map(canonical_host, args.central)) or setup.own_addresses(mesh)
    if not hosts:
        hosts = [canonical_host(os.uname().nodename)]
        notes.append("this host has no route to any station, so its name is used; see --central")
    kept = setup.kept_keys(Path(args.out))
    central = setup.Central(hosts, kept or (secret.new_key(),), _list_name(args.stations))
    said.append(f"The stations take orders from {', '.join(hosts)}.")
    if not kept:
        said.append(
            "The secret is new. Keep the folder private, and use it again to keep the secret."
        )
    for place in mesh.settings.schedules:
        if not os.path.isabs(place) or place.startswith(_HIDDEN_FROM_SERVICES):
            notes.append(
                f"the installed rounds and site cannot read {place}; keep the schedules in a"
                " folder such as /srv/vex, and give its whole path"
            )
    listed = {f"central/{central.list_name}": textfile.read(args.stations).content}
    return {**dict(setup.render(mesh, loads, central)), **listed}


def _alert_files(mesh: Mesh, list_name: str) -> dict[str, str]:
    archive, list_path = setup.archive_location(mesh), f"/etc/udpmon/{list_name}"
    return {
        "nagios/udpmon.cfg": nagios_objects.text(mesh, archive, list_path),
        "prometheus/udpmon-rules.yml": prometheus.RULES.read_text(encoding="ascii"),
    }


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
