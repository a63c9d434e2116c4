"""Participants' results around a flow that the real engine has counted, for merging."""

import json
import math

from support import live
from udpmon.base import records
from udpmon.model.load import load
from udpmon.model.observation import read_observation
from udpmon.model.timeline import Row, Timeline
from udpmon.run.supervisor import blank_observation
from udpmon.views import results as views

START = 1_800_000_000


def participants(spec, flow, sent, refused=0, drops=0, tx=(), rx=()):
    """A sender that kept its schedule, and a receiver that saw `flow`."""
    spacing = 1e9 / spec.packet_rate
    last = round((sent - 1) * spacing)
    sending, receiving = Timeline.empty(), Timeline.empty()
    each = spec.packet_rate * spec.interval
    for index in range(math.ceil(sent / each)):
        count = min(math.ceil((index + 1) * each), sent) - math.ceil(index * each)
        sending.add(index, Row(sent=count))
    for event in flow.intervals:
        receiving.add(event["index"], records.read(Row, event))
    step = {"step": 0, "elapsed-ns": last, "cpu-ns": 0, "interface-drops": 0}
    tx = {
        **step,
        **{"size": spec.packet_size, "packet-rate": float(spec.packet_rate), "count": sent},
        **{"status": "ok", "answered": True, "size-passed": True, "optional": False},
        **{"start-utc-ns": START * 10**9, "last-due-ns": last, "last-sent-ns": last},
        **{"sends": sent, "on-time": sent - 1, "max-late-ns": 0, "longest-stall-ns": 0},
        **{"blocked-ns": 0, "batch": 1, "batched": 0, "offload": "none"},
        "flows": [{"flow": 0, "sent": sent, "refused": refused}],
        **dict(tx),
    }
    rx = {
        **step,
        **{"ended": True, "silent-ns": 0, "drops-before": 5, "drops-after": 5 + drops, "joined": 1},
        **{"ecn-marked": 0, "dscp": [0], "ttl": [64], "flows": [flow]},
        **dict(rx),
    }
    outages = [{"flow": 0, "first": first, "packets": packets} for first, packets in flow.outages]
    station = {"steps": [rx], "timeline": records.write(receiving), "outages": outages[:100]}
    blank = {
        **records.write(blank_observation(bytes(16), START)),
        "ip-version": spec.ip_version or 4,
    }
    buffer = {"buffer-asked": 4 << 20, "buffer-granted": 4 << 20}
    return [
        {**blank, "send": {**buffer, "steps": [tx], "timeline": records.write(sending)}},
        {**blank, "receive": {**buffer, "port": 5201, "foreign": 0, "stations": [station]}},
    ]


def spec_of(**keys):
    hosts = {"source": "telescope.example.net", "dest": "correlator.example.net"}
    return load({**hosts, **{key.replace("_", "-"): value for key, value in keys.items()}})


def merged(spec, results):
    """Through JSON both ways, as under pScheduler, and with every result's checks."""
    observations = list(map(read_observation, json.loads(json.dumps(results))))
    return live.checked(json.dumps(views.merged(spec, observations)))
