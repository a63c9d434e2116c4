"""The files that `udpmon mesh` writes for a list with `via: serve`."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Iterator, NamedTuple, Sequence

from udpmon.archive.config import NODE_SQLITE
from udpmon.base import jsonio
from udpmon.base.hosts import as_address, resolve
from udpmon.base.jsonio import Json
from udpmon.base.units import iso_duration
from udpmon.model.load import nodes_of
from udpmon.model.spec import MAX_FLOWS, SERVE_PORT
from udpmon.network.model import Mesh
from udpmon.perfsonar.mesh import archives, hosts
from udpmon.perfsonar.mesh.workload import Workload
from udpmon.run.addresses import LOOKUP_SECONDS, routed_source
from udpmon.safety import secret

SECRETS = f"central/{secret.FILE_NAME}"
# The policy leaves room for a diagnosis or a preflight, which may be longer than a test.
LEAST_DURATION_CAP_S = 300

_TEMPLATES = Path(__file__).with_name("files")


class Central(NamedTuple):
    """The host that makes the rounds and serves the site."""

    hosts: Sequence[str]  # as the stations see it
    keys: tuple[str, ...]
    list_name: str  # of its copy of the station list, in /etc/udpmon


def own_addresses(mesh: Mesh) -> list[str]:
    """The addresses from which this host would reach the stations. Nothing is sent to them."""
    found = resolve([station.host for station in mesh.stations], LOOKUP_SECONDS)
    sources = (routed_source(str(address)) for every in found.values() for address in every)
    return sorted(set(filter(None, sources)))


def kept_keys(folder: Path) -> tuple[str, ...]:
    """The secrets that an earlier run wrote into the folder. The stations have those."""
    path = folder / SECRETS
    return secret.read(str(path)).keys if os.path.lexists(path) else ()


def archive_location(mesh: Mesh) -> str:
    return archives.check_url(mesh.settings) or NODE_SQLITE


def render(mesh: Mesh, loads: list[Workload], central: Central) -> Iterator[tuple[str, str]]:
    """Each file's path within the output folder, and its text."""
    servers = tuple(station.host for station in mesh.stations)
    secrets = secret.Secrets(keys=central.keys, servers=servers).as_text()
    fields = {
        "list": central.list_name,
        "archive": archive_location(mesh),
        "period": str(mesh.settings.period_s),
        "url": f"url: {mesh.settings.site_url}\n" if mesh.settings.site_url else "",
    }
    yield SECRETS, secrets
    for name in ("install", "site.yaml", "udpmon-round.service", "udpmon-round.timer"):
        yield f"central/{name}", _filled(f"central-{name}", fields)
    for load in loads:
        home = f"hosts/{load.station.id}"
        options = {"options": " ".join(_serve_options(mesh, load, central))}
        yield f"{home}/{secret.FILE_NAME}", secrets
        yield f"{home}/policy.json", jsonio.dumps(_policy(load), 2) + "\n"
        for name in ("install", "serve", "serve.conf", "secret.conf"):
            yield f"{home}/{name}", _filled(f"station-{name}", options)


def _filled(template: str, fields: dict[str, str]) -> str:
    """The values are hosts, URLs and numbers from a checked list, so none needs quoting."""
    text = (_TEMPLATES / f"{template}.in").read_text(encoding="ascii")
    for name, value in fields.items():
        text = text.replace(f"@{name}@", value)
    return text


def _serve_options(mesh: Mesh, load: Workload, central: Central) -> list[str]:
    node = nodes_of({"source-node": load.station.node})[0]
    port = (node and node.port) or SERVE_PORT
    every = "::" if mesh.settings.options.get("ip-version") == 6 else "0.0.0.0"
    listen = load.station.host if as_address(load.station.host) else every
    peers = (name for peer in load.peers.values() for name in (peer.address, peer.host))
    allow = ",".join(dict.fromkeys([*central.hosts, *peers]))
    return ["--listen", listen, "--port", str(port), "--allow", allow, "--require-secret"]


def _policy(load: Workload) -> Json:
    """A receiver may also take all its senders at once, as the last step of a preflight asks."""
    senders = {cell.path.sender.id for cell in load.cells} - {load.station.id}
    together = min(max(len(senders), 1), MAX_FLOWS)
    seconds = max(LEAST_DURATION_CAP_S, *(demand.seconds for demand in load.demands))
    rate = min(load.peak_wire_rate * together, load.station.total_capacity or math.inf)
    # An acceptance fills its circuit, which may have been booked for a mode that is not listed.
    circuits = (b for cell in load.cells for b in cell.path.bookings if b.from_provider)
    rate = max(rate, load.peak_wire_rate, *(circuit.capacity or 0 for circuit in circuits))
    return {
        **hosts.policy(load),
        "max-bandwidth": f"{math.ceil(rate / 1e6)}M",
        "max-duration": iso_duration(math.ceil(seconds)),
        "max-flows": together,
    }
