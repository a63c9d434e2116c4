"""Made-up results for tests, valid against the result's schema."""

import uuid

from udpmon.base import jsonio

START = 1_780_000_000.0
SENDER = "telescope.example.net"
RECEIVER = "correlator.example.org"
MODE = "VDIF_8000-1024-16-2"
CODES = {"idle": 0, "pass": 1, "warn": 2, "inconclusive": 3, "fail": 4}

_PACKET_SIZE = 8040  # a VTP number, a VDIF header and 8000 bytes of samples
_WIRE_SIZE = _PACKET_SIZE + 66


def make_result(state="pass", *, sent=160_000, lost=0, seconds=10, addresses=None, **common):
    """A measured stream. See ``bare_result`` for the other arguments."""
    result = bare_result(state, **common)
    received = sent - lost
    addresses = addresses or ("192.0.2.1", "198.51.100.1")
    figures = {
        "duration-s": float(seconds),
        "offered": {
            "packet-size": _PACKET_SIZE,
            "spacing-us": seconds * 1e6 / sent,
            "flows": 1,
            **_rates(sent, seconds),
            "duration-s": float(seconds),
            "ip-version": 6 if ":" in addresses[0] else 4,
        },
        **_rates(received, seconds),
        "packets": {
            "sent": sent,
            "received": received,
            "lost": lost,
            "loss": lost / sent,
            "duplicated": 0,
            "reordered": 0,
            "foreign": 0,
        },
        "loss-location": {"sender": 0, "path": lost, "receiver": 0, "unknown": 0},
        "reordering": {"max-extent": 0},
        "jitter": 0.004,
        "gaps": {
            "mean-us": 62.5,
            "histogram": {"low": [62.0], "high": [63.0], "count": [max(received - 1, 0)]},
        },
        "hosts": {"sender": {"address": addresses[0]}, "receiver": {"address": addresses[1]}},
        "intervals": {"json": [_interval(i, seconds, sent, lost) for i in range(seconds)]},
    }
    if "mode" in result["spec"]["json"]:
        figures["offered"]["mode"] = result["spec"]["json"]["mode"]
    return {**figures, **result}


def both_ways(out, back):
    """A bidirectional run, from a stream in each direction. Its own figures are their sums."""
    keys = ("sender", "receiver", "verdict", "offered", "throughput", "wire-rate", "packets")
    counts = {key: out["packets"][key] + back["packets"][key] for key in ("sent", "lost")}
    total = make_result(**counts)
    return {
        **out,
        **{key: total[key] for key in keys[3:]},
        "series": out["series"] + "+bidirectional",
        "verdict": max(out["verdict"], back["verdict"], key=lambda verdict: verdict["code"]),
        "paths": {"json": [{key: way[key] for key in keys} for way in (out, back)]},
    }


def failed_result(error="The receiver gave no result.", **common):
    """A run that could not be made: no figures and no addresses."""
    result = bare_result("inconclusive", **{"reason": error, **common})
    return {**result, "succeeded": False, "error": error}


def idle_result(**common):
    """A run that rightly sent nothing."""
    return bare_result("idle", **{"reason": "The station is observing.", **common})


def hops(*addresses):
    """One direction of a route. None is a silent hop."""
    return [
        {"hop": hop, **({"address": address, "round-trip-ms": 2.0 * hop} if address else {})}
        for hop, address in enumerate(addresses, 1)
    ]


def diagnosis_result(*faults, **common):
    """A failed diagnosis. Its route has a silent second hop."""
    route = {
        "forward": hops("192.0.2.9", None, "203.0.113.5", "203.0.113.9", "198.51.100.1"),
        "reverse": hops("198.51.100.9", "203.0.113.6", "192.0.2.1"),
    }
    extra = {"route": route, "diagnosis": {"faults": list(faults)}}
    return make_result("fail", lost=3200, measurement="diagnose", extra=extra, **common)


def bare_result(
    state,
    *,
    start=START,
    sender=SENDER,
    receiver=RECEIVER,
    mode=MODE,
    series=None,
    measurement="stream",
    reason=None,
    run_id=None,
    extra=None,
):
    """The keys that every result has. ``start`` is Unix seconds; ``extra`` overrides."""
    spec = {"source": sender, "dest": receiver}
    if mode:
        spec["mode"] = mode
    if measurement != "stream":
        spec["measurement"] = measurement
    return {
        "schema": 1,
        "succeeded": True,
        "id": run_id or str(uuid.uuid4()),
        "start": jsonio.utc(start),
        "sender": sender,
        "receiver": receiver,
        "series": series or f"{measurement}_{mode or 'default'}",
        "measurement": measurement,
        "spec": {"json": spec},
        "verdict": {
            "state": state,
            "code": CODES[state],
            "reasons": [reason or f"The verdict is {state}."],
        },
        **(extra or {}),
    }


def _rates(packets, seconds):
    return {
        "throughput": packets * _PACKET_SIZE * 8 / seconds,
        "wire-rate": packets * _WIRE_SIZE * 8 / seconds,
    }


def _interval(index, seconds, sent, lost):
    def share(total):
        return total * (index + 1) // seconds - total * index // seconds

    received = max(share(sent) - share(lost), 0)
    return {
        "start": float(index),
        "duration": 1.0,
        "sent": share(sent),
        "received": received,
        "lost": share(sent) - received,
        "throughput": received * _PACKET_SIZE * 8.0,
    }


def ramp_result(state, steps, best=None, limit="path"):
    """A ramp of (packets sent, packets lost, state) steps, each of one second.

    With the index of a ``best`` step, the run's counts and rates are that step's. With none, its
    counts are the total and it has no rates.
    """
    keys = ("offered", "throughput", "wire-rate", "packets", "loss-location", "verdict")
    made = [make_result(each, sent=sent, lost=lost, seconds=1) for sent, lost, each in steps]
    parts = [{"phase": "step", **{key: step[key] for key in keys}} for step in made]
    if best is None:
        total = make_result(sent=sum(s[0] for s in steps), lost=sum(s[1] for s in steps))
        figures = {key: total[key] for key in ("packets", "loss-location")}
    else:
        figures = {key: parts[best][key] for key in keys[1:-1]}
    figures.update(offered=parts[-1]["offered"], steps={"json": parts}, ramp={"limit": limit})
    return bare_result(state, measurement="ramp", extra=figures)
