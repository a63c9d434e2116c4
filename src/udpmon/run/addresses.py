"""From the spec's names to the addresses that one participant uses."""

from __future__ import annotations

import socket
from typing import Iterable, NamedTuple

from udpmon.base.errors import InputError
from udpmon.base.hosts import as_address, refuse_link_local, resolve
from udpmon.host.route import route_to
from udpmon.model.plan import Path, Plan
from udpmon.run.job import Job

LOOKUP_SECONDS = 2.0
_EVERY_ADDRESS = {4: "0.0.0.0", 6: "::"}


class Addresses(NamedTuple):
    ip_version: int
    listen: str
    source: str | None  # None lets the route choose
    peer: str | None  # where this participant sends
    name: str | None  # what results call this host if the spec gives it no name
    outside: str | None = None  # where others are told to send, if that is not this host's own


def look_up(
    needed: Iterable[str], ip_version: int | None, others: Iterable[str] = ()
) -> tuple[int, dict[str, str]]:
    """One address for each name, all of one family: IPv4, unless some name has only IPv6."""
    needed = list(needed)
    found = resolve([*needed, *others], LOOKUP_SECONDS)
    for name, every in found.items():
        found[name] = [each for each in every if each.version == 4 or not each.is_link_local]
        if every and not found[name] and name in needed:
            refuse_link_local(str(every[0]))
    only_six = any({address.version for address in each} == {6} for each in found.values())
    version = ip_version or (6 if only_six else 4)
    chosen = {
        name: str(address)
        for name, addresses in found.items()
        for address in reversed(addresses)
        if address.version == version
    }
    for name in needed:
        if not found[name]:
            raise InputError(f"Host {name} is unknown. Check its spelling, or give its address.")
        if name not in chosen:
            raise InputError(
                f"Host {name} has no IPv{version} address. Check ip-version and the other hosts."
            )
    return version, chosen


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def is_local(address: str) -> bool:
    try:
        with socket.socket(family_of(address), socket.SOCK_DGRAM) as probe:
            probe.bind((address, 0))
    except OSError:
        return False
    return True


def routed_source(dest: str | None) -> str | None:
    """A failed run must bear the same name as a good one, or a grid would go on showing that."""
    route = route_to(dest) if dest else None
    return route.source if route else None


def is_loopback(text: str | None) -> bool:
    address = as_address(text or "")
    return address is not None and address.is_loopback


def of_participant(job: Job, plan: Plan) -> Addresses:
    receivers = [path.receiver for path in plan.paths_from(job.participant)]
    peer = job.peers.get(receivers[0]) if receivers else None
    unknown = [plan.hosts[number] for number in receivers if not peer]
    if None in unknown:
        raise InputError("The stream is to go to the source, but the spec names none. Give source.")
    needed = list(filter(None, unknown))
    if job.local:
        version = 6 if ":" in job.local else 4
        peer = look_up(needed, version)[1][needed[0]] if needed else peer
        if is_local(job.local):
            return Addresses(version, job.local, job.local, peer, job.local)
        if receivers:
            raise _cannot_send_from(job.local)
        return Addresses(version, _EVERY_ADDRESS[version], None, peer, job.local, job.local)

    own_name = plan.hosts[job.participant]
    sends_as = [own_name] if own_name and receivers else []
    version, found = look_up(needed + sends_as, plan.spec.ip_version, filter(None, plan.hosts))
    peer = found[needed[0]] if needed else peer
    own = found.get(own_name or "")
    # Debian maps a host's own name to 127.0.1.1, which no other host can reach.
    if own != own_name and is_loopback(own) and not is_loopback(peer):
        own = None
    outside = own if own and not is_local(own) else None
    if outside and receivers:
        raise _cannot_send_from(own_name or outside)
    listen = own if own and own == own_name and not outside else _EVERY_ADDRESS[version]
    name = routed_source(found.get(plan.spec.dest))
    return Addresses(version, listen, own, peer, name, outside)


def _cannot_send_from(name: str) -> InputError:
    return InputError(
        f"{name} is not an address of this host, so it cannot send from it. Check the host's"
        " interfaces. Behind NAT, give the host's own address."
    )


def data_port(plan: Plan, path: Path, job: Job) -> int:
    """Both directions use one port number, unless both ends are on one address."""
    port = plan.spec.data_port
    if plan.spec.bidirectional and path.receiver == 0 and job.local in job.peers.values():
        return port + 1 if port < 65535 else port - 1
    return port
