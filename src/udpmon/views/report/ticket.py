"""One paragraph about a failed run, for the operators of a network who know nothing of udpmon."""

from __future__ import annotations

from typing import Iterator, Sequence

from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State
from udpmon.views import names, states, summary
from udpmon.views.phrases import fill, items, moment

_MOST_PORTS_NAMED = 4
_NAMES = {"diagnose": "a diagnosis", "latency": "a series of round trips"}


def paragraph(result: Json, commands: Sequence[str]) -> str:
    """Empty unless the run failed. The commands repeat it, with pScheduler and without."""
    if states.label(result) != State.FAIL.word:
        return ""
    paths = items(result, "paths") or [result]
    when = moment(result["start"]) + fill(", for {duration-s:s}", result)
    sentences = [
        f"At {when}, we tested UDP {', and '.join(_ends(path, result) for path in paths)}.",
        _traffic(result),
        *summary.reasons(result),
        *_evidence(result),
        *(_route(path, several=len(paths) > 1) for path in paths),
        f"This is udpmon's run {result['id']}.",
        _repeat(result, *commands) if commands else "",
    ]
    return " ".join(filter(None, sentences))


def _ends(path: Json, result: Json) -> str:
    ports = [step["source-port"] for step in items(result, "steps") if "source-port" in step]
    source = _ports(sorted(set(ports))) or fill(" port {hosts.sender.port}", path)
    if source and not ports and (lookup(path, "offered.flows") or 1) > 1:
        source += " and others"
    dest = fill(" port {hosts.receiver.port}", path)
    return f"from {_host(path, 'sender')}{source} to {_host(path, 'receiver')}{dest}"


def _ports(ports: Sequence[int]) -> str:
    if len(ports) > _MOST_PORTS_NAMED:
        return f" ({len(ports)} ports between {ports[0]} and {ports[-1]})"
    return f" port{'s' * (len(ports) > 1)} {', '.join(map(str, ports))}" if ports else ""


def _host(path: Json, end: str) -> str:
    name, address = names.end(path, end) or f"the {end}", lookup(path, f"hosts.{end}.address")
    return f"{address} ({name})" if address and address != name else str(name)


def _traffic(result: Json) -> str:
    """What the test asked for. A run that found the path dead did not send it."""
    if result["measurement"] == "stream":
        asked = fill("{offered.wire-rate:rate} on the wire", result)
        asked += asked and fill(", in payloads of {offered.packet-size:size}", result)
        asked += asked and fill(", in bursts of {bursts.size:count}", result)
        asked = asked and f"a stream of {asked}"
    else:
        asked = _NAMES.get(result["measurement"], f"a {result['measurement']}")
        if result["measurement"] in ("ramp", "diagnose"):
            asked += fill(" at up to {offered.wire-rate:rate} on the wire", result)
            asked += fill(", in payloads of up to {offered.packet-size:size}", result)
    marked = fill(", with the TOS byte {spec.json.ip-tos}", result)
    in_all = " (all paths together)" if "paths" in result else ""
    return asked and f"The test{in_all} was {asked}{marked}."


def _evidence(result: Json) -> Iterator[str]:
    faults = lookup(result, "diagnosis.faults") or []
    for fault in faults:
        if fault.get("evidence"):
            yield fill("Evidence ({kind}):", fault) if faults[1:] else "Evidence:"
            yield from fault["evidence"]
    if result["measurement"] != "stream":
        return
    yield fill(
        "{packets.lost:if}Of the {packets.lost:count} packets lost, the hosts' own counters and"
        " pacing leave {loss-location.path:count} to the path.",
        result,
    )
    outages = items(result, "outages")
    if outages:
        longest = max(outages, key=lambda outage: outage.get("duration-ms", 0))
        yield fill(
            "The longest outage began at {start:moment} and lasted {duration-ms:ms}.", longest
        )


def _route(path: Json, several: bool) -> str:
    hops = lookup(path, "route.forward")
    if not hops:
        return ""
    whose = f" from {names.end(path, 'sender')}" if several else ""
    addresses = [hop.get("address", "*") for hop in hops]
    key = " (* did not answer)" if "*" in addresses else ""
    return f"The route{whose} was {', '.join(addresses)}{key}."


def _repeat(result: Json, task: str, direct: str) -> str:
    spec = result["spec"]["json"]
    near, far = result["receiver" if spec.get("reverse") else "sender"], spec["dest"]
    return (
        f"To repeat it, start `udpmon serve` on {far} and run `{direct}` on {near}; or, between"
        f" perfSONAR nodes, run `{task}`."
    )
