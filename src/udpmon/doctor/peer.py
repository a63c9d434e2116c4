"""The way to the other end, and whether the site policy allows the stream with it."""

from __future__ import annotations

import re
import socket
from shlex import quote

from udpmon.doctor.finding import FAIL, OK, UNKNOWN, WARN, Finding
from udpmon.doctor.host import Host
from udpmon.doctor.interface import Link
from udpmon.doctor.stream import Stream
from udpmon.host.route import route_to
from udpmon.model.demand import Demand
from udpmon.model.spec import PSCHEDULER_PORT, SERVE_PORT
from udpmon.run.addresses import family_of
from udpmon.safety.policy import Policy

_IP_MTU, _IPV6_MTU = 14, 24  # socket options that Python has no names for
_SECONDS = 10  # of a run with no stated duration


def route(host: Host, address: str | None) -> tuple[Finding, Link | None]:
    if address is None:
        return _default_route(host)
    found = route_to(address)
    if found is None:
        text = f"This host has no route to {address}."
        return Finding("route", FAIL, text, f"ip route get {address}"), None
    text = f"The route to {address} leaves by {found.interface}"
    text += f", from {found.source}." if found.source else "."
    return Finding("route", OK, text), Link(found.interface, _route_mtu(address))


def _default_route(host: Host) -> tuple[Finding, Link | None]:
    default = r"^(\S+)\t0{8}\t\S+\t\S+\t\d+\t\d+\t(\d+)\t0{8}\t"
    routes = re.findall(default, host.text("/proc/net/route") or "", re.MULTILINE)
    if not routes:
        text = "There is no default IPv4 route. Give --dest to have an interface checked."
        return Finding("route", UNKNOWN, text), None
    name = min(routes, key=lambda each: int(each[1]))[0]
    text = f"The default route leaves by {name}. If the stream takes another, give --dest."
    return Finding("route", OK, text), Link(name)


def _route_mtu(address: str) -> int | None:
    """The MTU of the route to an address. Connecting a UDP socket sends nothing."""
    option = (socket.IPPROTO_IPV6, _IPV6_MTU) if ":" in address else (socket.IPPROTO_IP, _IP_MTU)
    try:
        with socket.socket(family_of(address), socket.SOCK_DGRAM) as probe:
            probe.connect((address, SERVE_PORT))
            return probe.getsockopt(*option)
    except OSError:
        return None


def permission(host: Host, policy: Policy, stream: Stream, address: str | None) -> Finding:
    node, edit = host.is_node(), f"sudoedit {quote(policy.path)}"
    demand = Demand(stream.wire_rate(), _SECONDS, 1, PSCHEDULER_PORT if node else SERVE_PORT)
    # Without pScheduler the policy applies only to 'udpmon serve', whose clients count as trusted.
    refusal = policy.refusal(address if node else None, demand)
    if refusal:
        return Finding("policy", FAIL if node else WARN, refusal, edit)
    if not node:
        return Finding("policy", OK, f"The policy lets 'udpmon serve' take {stream.name}.")
    if address or not policy.untrusted.excesses(demand):
        return Finding(
            "policy", OK, f"The policy allows {stream.name} with {address or 'any peer'}."
        )
    if policy.networks or policy.names:
        return Finding("policy", OK, f"The policy allows {stream.name} with its trusted peers.")
    text = f'{stream.name} needs a trusted peer, and "trusted" in {policy.path} is empty.'
    return Finding("policy", FAIL, text, edit)
