"""From a spec as it was written to a checked Spec."""

from __future__ import annotations

import re
from fractions import Fraction
from typing import Any, Callable, NamedTuple, TypeVar

from udpmon.base import schema
from udpmon.base.errors import InputError
from udpmon.base.formatting import format_rate
from udpmon.base.hosts import as_address, canonical_host, canonical_node
from udpmon.base.jsonio import Json, dumps
from udpmon.base.units import decimal, parse_duration, parse_rate, parse_size
from udpmon.base.windows import parse_windows
from udpmon.model.limits import check_limits
from udpmon.model.modes import Mode, parse_mode
from udpmon.model.procedure import Procedure, procedure_named
from udpmon.model.rules import check_combination
from udpmon.model.spec import MIXED_STAMP_OFFSET, SERVE_PORT, Node, Reservation, Spec, wire_overhead

__all__ = ["canonical_host", "load", "nodes_of"]

DEFAULT_BPS = 50_000_000
DEFAULT_CEILING_BPS = 1_000_000_000
DEFAULT_PACKET_SIZE = 1452
DEFAULT_LOSS_WARN = 1e-4
DEFAULT_LOSS_FAIL = 1e-3
MAX_BPS = 10**12
MIN_PACKET_RATE = Fraction(1, 10)
MAX_SECONDS = 7 * 86400
STAMP_BYTES = 16  # of a frame's payload, for the flow's identity and the send time

_TENTH = Fraction(1, 10)

T = TypeVar("T")


class _Traffic(NamedTuple):
    mode: Mode | None
    size: int
    sizes: tuple[int, ...]
    spacings: tuple[Fraction, ...]


def load(raw: Json, default_port: int = SERVE_PORT, *, stored: bool = False) -> Spec:
    """Check a spec and apply its defaults. The first fault raises InputError.

    A ``stored`` spec belongs to an existing task or result. Limits on new input do not apply.
    """
    if not stored:
        check_limits(raw)
    schema.check("spec", raw)
    try:
        dumps(raw)
    except ValueError:
        raise InputError("the spec holds NaN where a number belongs") from None
    procedure = procedure_named(raw.get("measurement", "stream"))
    check_combination(raw, procedure)

    source, dest, others = _hosts(raw)
    ip_version = _ip_version(raw, [host for host in (source, dest, *others) if host])
    reservation = _reservation(raw.get("reservation", {}))
    traffic = _traffic(raw, procedure)
    given_rate = _given_rate(raw, traffic)
    packet_rate = _default_rate(procedure, traffic.size, reservation, ip_version)
    packet_rate = packet_rate if given_rate is None else given_rate
    _check_rate(packet_rate, traffic)
    burst_gap = _get(raw, "burst-gap", _seconds(Fraction(1, 10**6), 10)) or _TENTH
    loss_warn, loss_fail = _thresholds(raw)
    return Spec(
        raw=raw,
        source=source,
        dest=dest,
        other_sources=others,
        nodes=nodes_of(raw),
        ip_version=ip_version,
        ip_tos=int(raw.get("ip-tos", 0)),
        reverse=raw.get("reverse", False),
        bidirectional=raw.get("bidirectional", False),
        single_ended=raw.get("single-ended", False),
        single_ended_port=int(raw.get("single-ended-port", SERVE_PORT)),
        data_port=int(raw.get("data-port", default_port)),
        measurement=procedure.name,
        mode=traffic.mode,
        station=_get(raw, "station", _station),
        packet_size=traffic.size,
        packet_rate=packet_rate,
        rate_given=given_rate is not None,
        parallel=int(raw.get("parallel", 1)),
        count=_get(raw, "count", int),
        duration=_duration(raw, procedure, packet_rate, burst_gap),
        interval=_get(raw, "interval", _seconds(_TENTH, MAX_SECONDS)) or Fraction(1),
        packet_sizes=traffic.sizes,
        spacings=traffic.spacings,
        overload=raw.get("overload", False),
        burst_size=_get(raw, "burst-size", int),
        burst_gap=burst_gap,
        loss_warn=loss_warn,
        loss_fail=loss_fail,
        reservation=reservation,
        quiet=_get(raw, "quiet", parse_windows) or (),
        buffer_size=_get(raw, "buffer-size", _whole(parse_size, 4096, 2**30)),
        offload=raw.get("offload", True),
        sender_cpu=_get(raw, "sender-cpu", int),
        receiver_cpu=_get(raw, "receiver-cpu", int),
        histogram_width=_get(raw, "histogram-width", _exact),
        histogram_origin=_get(raw, "histogram-origin", _exact),
        check_payload=raw.get("check-payload", False),
        one_way_delay=raw.get("one-way-delay", False),
        host_counters=raw.get("host-counters", False),
        sender_modes=_sender_modes(raw, traffic.mode),
        workers=_get(raw, "workers", int),
        disks=tuple(end for end in ("sender", "receiver") if raw.get("disk") in (end, "both")),
        launch_time=raw.get("launch-time"),
    )


def _get(raw: Json, key: str, parse: Callable[[Any], T]) -> T | None:
    """One key's value, if it is there. A fault names the key."""
    try:
        return parse(raw[key]) if key in raw else None
    except InputError as error:
        raise InputError(f"{key}: {error}") from None


def _exact(number: float) -> Fraction:
    """The decimal that was written, not the binary fraction nearest to it."""
    return Fraction(str(number))


def _whole(parse: Callable[[str], int], least: int, most: int) -> Callable[[Any], int]:
    def parse_within(value: str | int) -> int:
        number = parse(value) if isinstance(value, str) else int(value)
        if not least <= number <= most:
            raise InputError(f"must be from {least} to {most}, not {number}")
        return number

    return parse_within


def _seconds(least: Fraction, most: int) -> Callable[[str], Fraction]:
    def parse_within(text: str) -> Fraction:
        seconds = parse_duration(text)
        if not least <= seconds <= most:
            longest = "7 days" if most == MAX_SECONDS else f"{most} s"
            raise InputError(f"must be from {decimal(least)} s to {longest}, not {text}")
        return seconds

    return parse_within


def _station(text: str) -> str | None:
    if text and not re.fullmatch("[A-Za-z][A-Za-z0-9]", text):
        raise InputError(f"{text!a} is not a two-character code such as Ef")
    return text or None


def _hosts(raw: Json) -> tuple[str | None, str, tuple[str, ...]]:
    source = _get(raw, "source", canonical_host)
    dest = _get(raw, "dest", canonical_host) or ""
    others = _get(raw, "other-sources", lambda hosts: tuple(map(canonical_host, hosts))) or ()
    for host in others:
        if (source, dest, *others).count(host) > 1:
            raise InputError(f"other-sources: {host} takes part twice; use parallel for more flows")
    return source, dest, others


def nodes_of(raw: Json) -> tuple[Node | None, ...]:
    others = len(raw.get("other-sources", ()))
    of_others = _get(raw, "other-source-nodes", lambda nodes: list(map(_node, nodes)))
    ends = _get(raw, "source-node", _node), _get(raw, "dest-node", _node)
    return (*ends, *of_others) if of_others else (*ends, *(None,) * others)


def _node(text: str) -> Node:
    node = canonical_node(text)
    host, port = node.rsplit(":", 1) if re.search(r":\d+$", node) else (node, "")
    return Node(host.strip("[]"), int(port) if port else None)


def _ip_version(raw: Json, hosts: list[str]) -> int | None:
    version = _get(raw, "ip-version", int)
    witness = f"ip-version is {version}"
    for address in filter(None, map(as_address, hosts)):
        if version is None:
            version, witness = address.version, f"{address} is IPv{address.version}"
        elif version != address.version:
            raise InputError(f"{witness}, but {address} is an IPv{address.version} address")
    return version


def _reservation(given: Json) -> Reservation:
    fields = {f"reservation.{key}": value for key, value in given.items() if str(value).strip()}
    return Reservation(
        id=_get(fields, "reservation.id", _printable),
        windows=_get(fields, "reservation.windows", parse_windows) or (),
        capacity=_get(fields, "reservation.capacity", _whole(parse_rate, 1, 10 * MAX_BPS)),
        mtu=_get(fields, "reservation.mtu", _whole(parse_size, 68, 65536)),
        vlan=_get(fields, "reservation.vlan", _whole(_digits, 1, 4094)),
    )


def _printable(value: str | int) -> str:
    text = str(value).strip()
    if not text.isprintable():
        raise InputError(f"{text!a} has a control character")
    return text


def _digits(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text.strip()):
        raise InputError(f"{text!a} is not a whole number")
    return int(text)


def _traffic(raw: Json, procedure: Procedure) -> _Traffic:
    mode = parse_mode(raw["mode"]) if "mode" in raw else None
    if mode and mode.payload_bytes < STAMP_BYTES:
        raise InputError(
            f"mode {mode.name}: the payload must be at least {STAMP_BYTES} bytes,"
            " to carry the send time"
        )
    spacings = _get(raw, "spacings", lambda values: set(map(_spacing, values))) or set()
    sizes = sorted(set(map(int, raw.get("packet-sizes", ()))))
    size = int(raw.get("packet-size", sizes[-1] if sizes else DEFAULT_PACKET_SIZE))
    size = mode.datagram_bytes if mode else size
    if not sizes and (spacings or ("packet-size" in raw and "packet-sizes" in procedure.keys)):
        sizes = [size]
    least = procedure.least_packet_size
    if sizes and sizes[0] < least:
        raise InputError(f"a {procedure.name} test needs {least} bytes or more, not {sizes[0]}")
    return _Traffic(mode, size, tuple(sizes), tuple(sorted(spacings, reverse=True)))


def _sender_modes(raw: Json, first: Mode | None) -> tuple[Mode, ...]:
    others = _get(raw, "other-source-modes", lambda names: list(map(parse_mode, names))) or []
    if not first or all(mode == first for mode in others):
        return ()
    for mode in (first, *others):
        if mode.datagram_bytes < MIXED_STAMP_OFFSET + STAMP_BYTES:
            raise InputError(f"mode {mode.name}: among other modes, a payload needs 32 bytes")
        _check_rate(Fraction(mode.packet_rate), _Traffic(mode, mode.datagram_bytes, (), ()))
    return (first, *others)


def _spacing(microseconds: float) -> Fraction:
    if not microseconds:
        raise InputError(
            "0 (unpaced) has no rate that a site could cap; to send flat out,"
            " give a bandwidth above what the host can do, such as 100G"
        )
    return _exact(microseconds)


def _given_rate(raw: Json, traffic: _Traffic) -> Fraction | None:
    """Packets/s, if the spec states a rate."""
    if traffic.mode:
        return Fraction(traffic.mode.packet_rate)
    bandwidth = _get(raw, "bandwidth", _whole(parse_rate, 1, MAX_BPS))
    if bandwidth:
        return Fraction(bandwidth, 8 * traffic.size)
    spacing = _get(raw, "spacing", _spacing) or min(traffic.spacings, default=None)
    return 10**6 / spacing if spacing else None


def _default_rate(
    procedure: Procedure, size: int, reservation: Reservation, ip_version: int | None
) -> Fraction:
    if not procedure.seeks_limit:
        return Fraction(DEFAULT_BPS, 8 * size)
    if reservation.capacity:
        overhead = wire_overhead(ip_version or 4, reservation.vlan is not None)
        return Fraction(reservation.capacity, 8 * (size + overhead))
    return Fraction(DEFAULT_CEILING_BPS, 8 * size)


def _check_rate(packet_rate: Fraction, traffic: _Traffic) -> None:
    bps = packet_rate * traffic.size * 8
    if bps > MAX_BPS:
        raise InputError(
            f"the rate is above the most that can be asked for, {format_rate(MAX_BPS)}"
        )
    if packet_rate < MIN_PACKET_RATE:
        raise InputError(
            f"{format_rate(bps)} is less than one packet of {traffic.size} bytes in 10 s;"
            " rates are in bit/s, so 100 Mbit/s is 100M"
        )
    if traffic.spacings:
        slowest = traffic.sizes[0] * 8 * 10**6 / traffic.spacings[0]
        if slowest > bps:
            raise InputError(
                f"the slowest point of the sweep, {format_rate(slowest)}, is above its ceiling"
                f" of {format_rate(bps)}: give longer spacings or a higher bandwidth"
            )


def _duration(
    raw: Json, procedure: Procedure, packet_rate: Fraction, burst_gap: Fraction
) -> Fraction:
    if "count" not in raw:
        given = _get(raw, "duration", _seconds(procedure.least_seconds, MAX_SECONDS))
        return given or procedure.default_seconds
    count = int(raw["count"])
    gaps = (count - 1) // int(raw.get("burst-size", count))
    seconds = count / packet_rate + gaps * burst_gap
    if seconds > MAX_SECONDS:
        raise InputError(f"count: {count} packets would take more than 7 days at this rate")
    return seconds


def _thresholds(raw: Json) -> tuple[float, float]:
    """A threshold that is left out gives way to the one that is stated."""
    fail = float(raw.get("loss-fail", max(DEFAULT_LOSS_FAIL, raw.get("loss-warn", 0))))
    warn = float(raw.get("loss-warn", min(DEFAULT_LOSS_WARN, fail)))
    if warn > fail:
        raise InputError(f"loss-warn ({warn:g}) must not be above loss-fail ({fail:g})")
    return warn, fail
