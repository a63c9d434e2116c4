"""The site policy: how much traffic this host will send or take, and with whom."""

from __future__ import annotations

import ipaddress
import math
import os
import re
from dataclasses import dataclass, replace
from typing import Any, Callable, NamedTuple, Sequence, Union

from udpmon.base import jsonfile, schema
from udpmon.base.errors import InputError, UdpmonError, quoted
from udpmon.base.formatting import format_rate
from udpmon.base.hosts import as_address, canonical_host, resolve
from udpmon.base.jsonio import Json, dumps
from udpmon.base.units import iso_duration, parse_duration, parse_rate
from udpmon.model.demand import Demand
from udpmon.model.spec import MAX_FLOWS

DEFAULT_PATH = "/etc/udpmon/policy.json"
LOOKUP_SECONDS = 1.5

Network = Union[ipaddress.IPv4Network, ipaddress.IPv6Network]


class Excess(NamedTuple):
    """One way in which a demand goes over a cap."""

    asked: str
    allowed: str
    line: str  # The line of the policy file that would allow it.


@dataclass(frozen=True)
class Caps:
    wire_rate: int
    seconds: float
    flows: int
    ports: tuple[tuple[int, int], ...]

    def excesses(self, demand: Demand) -> list[Excess]:
        found = []
        if not demand.wire_rate <= self.wire_rate:
            asked = f"{format_rate(demand.wire_rate)} on the wire"
            line = f'"max-bandwidth": "{math.ceil(demand.wire_rate / 1e6)}M"'
            found.append(Excess(asked, format_rate(self.wire_rate), line))
        if not demand.seconds <= self.seconds:
            line = f'"max-duration": "{iso_duration(math.ceil(demand.seconds))}"'
            found.append(Excess(f"a run of {demand.seconds:g} s", f"{self.seconds:g} s", line))
        if demand.flows > self.flows:
            line = f'"max-flows": {demand.flows}'
            found.append(Excess(f"{demand.flows} flows", str(self.flows), line))
        if not any(low <= demand.port <= high for low, high in self.ports):
            ranges = [str(low) if low == high else f"{low}-{high}" for low, high in self.ports]
            line = f'"ports": {dumps([*ranges, str(demand.port)])}'
            found.append(Excess(f"port {demand.port}", ", ".join(ranges) or "none", line))
        return found


SITE_CAPS = Caps(10 * 10**9, 3600, MAX_FLOWS, ((1024, 65535),))
# These caps just allow the default stream, which is 53.1 Mbit/s on the wire with IPv6 and a VLAN
# tag. The ports leave out jive5ab's 2630, where one stray packet ends a recording.
UNTRUSTED_CAPS = Caps(55 * 10**6, 60, 4, ((5000, 65535),))


@dataclass(frozen=True)
class Policy:
    path: str = DEFAULT_PATH
    networks: tuple[Network, ...] = ()
    names: tuple[str, ...] = ()
    site: Caps = SITE_CAPS  # Caps for every peer.
    untrusted: Caps = UNTRUSTED_CAPS  # Further caps for a peer that is not trusted.
    scratch: str | None = None  # The folder for disk tests.

    @property
    def no_scratch(self) -> str:
        return (
            "The site policy names no folder for a disk test."
            f' To allow it, add to {self.path}: "scratch": "/a/folder/on/the/recording/disks"'
        )

    def resolved(self) -> Policy:
        """The same policy with its trusted names looked up, so that it answers at once."""
        found = resolve(self.names, LOOKUP_SECONDS).values()
        named = (ipaddress.ip_network(address) for addresses in found for address in addresses)
        return replace(self, networks=(*self.networks, *named), names=())

    def trusts(self, peer_address: str) -> bool:
        address = as_address(peer_address.partition("%")[0])
        if address is None:
            return False
        if any(address in network for network in self.networks):
            return True
        return bool(self.names) and self.resolved().trusts(peer_address)

    def refusal(self, peer_address: str | None, demand: Demand) -> str | None:
        """Why this host will not take part, and the lines that would change that.

        With None for a peer that is not known yet, only the caps for every peer apply.
        """
        if demand.disk and not self.scratch:
            return self.no_scratch
        excesses = self.site.excesses(demand)
        lines = [excess.line for excess in excesses]
        peer = "any peer"
        untrusted_excesses = self.untrusted.excesses(demand)
        if demand.disk:
            untrusted_excesses.append(Excess("a disk test", "none", ""))
        if untrusted_excesses and peer_address is not None and not self.trusts(peer_address):
            address = str(as_address(peer_address) or peer_address.partition("%")[0])
            named = {excess.asked for excess in untrusted_excesses}
            excesses = untrusted_excesses + [
                excess for excess in excesses if excess.asked not in named
            ]
            lines.insert(0, f'"trusted": {dumps([address])}')
            peer = f"{address}, which is not a trusted peer"
        if not excesses:
            return None
        faults = " and ".join(f"{each.asked} (allowed: {each.allowed})" for each in excesses)
        return (
            f"The site policy refuses {faults} with {peer}."
            f" To allow it, add to {self.path}: {', '.join(lines)}"
        )


def load(extra_trusted: Sequence[str] = ()) -> Policy:
    """Read this host's policy. A faulty file is an error, so that no test runs without it."""
    named = os.environ.get("UDPMON_POLICY")
    path = named or DEFAULT_PATH
    try:
        policy = _parse(path, _read(path, required=bool(named)))
    except (OSError, ValueError, OverflowError, InputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UdpmonError(f"the site policy {path} cannot be used: {cause}") from None
    return trusting(policy, extra_trusted)


def _read(path: str, required: bool) -> Any:
    try:
        return jsonfile.read_strictly(path)
    except FileNotFoundError:
        if required or os.path.islink(path):
            raise
        return {}


def _parse(path: str, settings: Any) -> Policy:
    if settings != {}:
        schema.check("policy", settings)
    policy = Policy(
        path=path,
        site=_caps(settings, SITE_CAPS),
        untrusted=_caps(settings.get("untrusted", {}), UNTRUSTED_CAPS),
        scratch=settings.get("scratch"),
    )
    if policy.scratch is not None and not (
        os.path.isabs(policy.scratch) and policy.scratch.isprintable()
    ):
        raise InputError(f"scratch: {quoted(policy.scratch)} is not an absolute path")
    return trusting(policy, settings.get("trusted", ()))


def _caps(settings: Json, defaults: Caps) -> Caps:
    def setting(key: str, parse: Callable[[str], Any], default: float) -> Any:
        value = settings.get(key, default)
        try:
            return parse(value) if isinstance(value, str) else value
        except InputError as error:
            raise InputError(f"{key}: {error}") from None

    return Caps(
        wire_rate=setting("max-bandwidth", parse_rate, defaults.wire_rate),
        seconds=float(setting("max-duration", parse_duration, defaults.seconds)),
        flows=int(settings.get("max-flows", defaults.flows)),
        ports=tuple(map(_ports, settings["ports"])) if "ports" in settings else defaults.ports,
    )


def _ports(value: str | int) -> tuple[int, int]:
    match = re.fullmatch(r" *([0-9]{1,5}) *(?:- *([0-9]{1,5}) *)?", str(value))
    low, high = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not 0 < low <= high <= 65535:
        raise InputError(f"ports: {quoted(str(value))} is not a port, or a range such as 5000-5999")
    return low, high


def trusting(policy: Policy, peers: Sequence[str]) -> Policy:
    """The policy with these addresses, networks and names trusted too."""
    networks, names = list(policy.networks), list(policy.names)
    for peer in peers:
        try:
            host = peer.strip() if "/" in peer else canonical_host(peer)
            if "/" in host or as_address(host):
                networks.append(ipaddress.ip_network(host))
            else:
                names.append(host)
        except (ValueError, InputError):
            raise InputError(
                f"trusted peer {quoted(peer)} is not an address, a host name, or a network"
                " with its host bits zero, such as 192.0.2.0/24"
            ) from None
    return replace(policy, networks=tuple(networks), names=tuple(names))
