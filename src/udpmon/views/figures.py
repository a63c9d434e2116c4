"""The table of figures: how each key of the result is worded, and where it is shown.

To show a new figure, add one row to FIGURES, or to HOST_FIGURES if each end has its own. The text
and HTML summaries, the report, the site, the CSV, `udpmon history` and the performance data of
`udpmon check` all read these tables.
"""

from __future__ import annotations

from typing import Callable, NamedTuple

from udpmon.base.jsonio import Json, lookup
from udpmon.model.state import State
from udpmon.views.phrases import fill, items


class Figure(NamedTuple):
    key: str  # The dotted path in the result.
    style: str  # The unit and format: a key of phrases.STYLES.
    label: str = ""  # The summary's row, which figures may share. With none, it is not shown there.
    # The words in that row, or a function of the result that gives them. {} is the value.
    phrase: str | Callable[[Json], str] = "{}"
    if_zero: str | None = None  # Other words for a value of 0 or false. "" shows nothing.
    needs: str = ""  # The key of another figure, which must be neither absent, 0 nor false.
    csv: int | None = None  # The CSV column, from 1. A new one takes the next number.
    nagios: tuple[int, str] | None = None  # The place and the name in the performance data.
    listed: str = ""  # The heading of a column in lists of runs.

    def text(self, source: Json) -> str:
        """The value with its unit, or nothing if it is absent."""
        return fill(self._field, source)

    def words(self, source: Json) -> str:
        """The phrase for the summary, or nothing if it does not apply."""
        value = lookup(source, self.key)
        if value is None or (self.needs and not lookup(source, self.needs)):
            return ""
        phrase = self.phrase(source) if callable(self.phrase) else self.phrase
        if not value and self.if_zero is not None:
            phrase = self.if_zero
        return fill(phrase.replace("{}", self._field), source)

    @property
    def _field(self) -> str:
        return f"{{{self.key}:{self.style}}}"


def counts_one_step(result: Json) -> bool:
    """Whether the counts are only those of the best step, as in a ramp that found a rate."""
    return result.get("measurement") == "ramp" and "throughput" in result


def _delivered_nothing(result: Json) -> bool:
    verdict = result["verdict"]
    return (
        (result.get("measurement"), verdict["state"]) == ("stream", State.FAIL.word)
        and not result.get("packets", {}).get("received")
        and "one-ended" not in result
        and "misfit" not in verdict.get("codes", ())  # Nothing was tried.
    )


def at_a_glance(result: Json) -> Json:
    """The result for a list, a chart or a headline, where a figure stands without explanation.

    The best step of a ramp lost nothing. Beside a bad verdict, that would read as the run's loss.
    A failed stream of which nothing arrived may have no rate, and a chart would then show a gap.
    """
    if _delivered_nothing(result):
        return {"wire-rate": 0.0, **result}
    if counts_one_step(result) and lookup(result, "verdict.state") != State.PASS.word:
        return {key: value for key, value in result.items() if key != "packets"}
    return result


def _in_step(phrase: str) -> Callable[[Json], str]:
    return lambda result: f"{phrase} in the best step" if counts_one_step(result) else phrase


def _by_measurement(otherwise: str = "", **phrases: str) -> Callable[[Json], str]:
    return lambda result: phrases.get(result.get("measurement", "stream"), otherwise)


def _received(layer: str) -> Callable[[Json], str]:
    return _by_measurement(f"{{}} {layer} received", sweep=f"{{}} {layer} received at best")


def _offered(result: Json) -> str:
    if result.get("measurement", "stream") != "stream":
        return ""
    if "packets" not in result:
        return "{} planned"
    return "{} offered within a burst" if "bursts" in result else "{} offered"


def _paths(result: Json) -> str:
    count = len(items(result, "paths"))
    return f"{count}, summed below; the hosts are those of the first" if count else ""


def _named(label: str) -> Callable[[Json], str]:
    """`views.names` adds such a key, if there is a station list."""
    return lambda result: f"{{{label}}} at {{}}" if label in result else "{}"


def _flows(result: Json) -> str:
    return "" if lookup(result, "offered.flows") == 1 else "{} flows"


def _ramp_limit(result: Json) -> str:
    return {
        "ceiling": "the most that was asked for",
        "path": "limited by the path",
        "host": "limited by a host",
        "loss": "no rate is stated, because the loss was not shown to depend on the rate",
    }.get(result["ramp"]["limit"], "")


_F = Figure

# These say which run it is. Size and spacing change between steps, so only a stream shows them.
RUN_FIGURES = (
    _F("sender", "text", "Sender", _named("sender-label"), csv=2),
    _F("receiver", "text", "Receiver", _named("receiver-label"), csv=3),
    _F("paths", "text", "Paths", _paths),
    _F("start", "moment", "Started", csv=1),
    _F("duration-s", "s", "Started", "ran {}", csv=9),
    _F("partial", "yes-no", "Started", "not to its end", if_zero="", csv=27),
    _F("measurement", "text", "Traffic", csv=5),
    _F("one-ended", "text", "Traffic", "seen by udpmon {} alone"),
    _F("offered.mode", "text", "Traffic", csv=6),
    _F("offered.packet-size", "count", "Traffic", _by_measurement(stream="{}-byte packets")),
    _F("offered.spacing-us", "precise", "Traffic", _by_measurement(stream="every {} us")),
    _F("bursts.size", "count", "Traffic", "in bursts of {}"),
    _F("offered.flows", "count", "Traffic", _flows),
    _F("offered.ip-version", "text", "Traffic", "IPv{}"),
    _F("series", "text", csv=4),
    _F("succeeded", "yes-no", csv=7),
    _F("verdict.state", "text", csv=8),
    _F("verdict.reasons", "list", csv=24),
    _F("error", "text", csv=25),
    _F("id", "text", csv=26),
)

# These say what was measured. The summary's rows stand in the order of their first figures.
# fmt: off
FIGURES = (
    _F("throughput", "rate", "Ramp",
       _by_measurement(ramp="highest rate that passed {} of UDP payload")),
    _F("ramp.limit", "text", "Ramp", _ramp_limit),
    _F("ramp.highest-mode", "text", "Highest mode"),
    _F("ramp.policed", "yes-no", "Overload", "policed", if_zero="not policed"),
    _F("ramp.overload-wire-rate", "rate", "Overload", "{} arrived on the wire"),

    _F("data-rate", "rate", "Data rate", _received("of samples")),
    _F("offered.data-rate", "rate", "Data rate", _offered),
    _F("throughput", "rate", "Payload rate", _received("of UDP payload"), csv=11),
    _F("offered.throughput", "rate", "Payload rate", _offered, csv=10),
    _F("wire-rate", "rate", "Wire rate", _received("on the wire"),
       csv=12, nagios=(4, "wire_rate"), listed="Wire rate"),
    _F("offered.wire-rate", "rate", "Wire rate", _offered),

    _F("latency.min-us", "us", "Round trip", "minimum {}"),
    _F("latency.median-us", "us", "Round trip", "median {}"),
    _F("latency.p99-us", "us", "Round trip", "99 % within {}"),
    _F("latency.slope-ns-per-byte", "number", "Latency fit", "slope {} ns/byte"),
    _F("latency.intercept-us", "us", "Latency fit", "intercept {}"),

    _F("packets.sent", "count", "Packets", _in_step("{} sent"), csv=13, nagios=(1, "sent")),
    _F("packets.received", "count", "Packets", "{} received", csv=14),
    _F("packets.duplicated", "count", "Packets", "{} duplicated", csv=17),
    _F("packets.too-late", "count", "Packets", "{} too late", if_zero=""),
    _F("packets.damaged", "count", "Packets", "{} damaged on the way", if_zero=""),
    _F("packets.corrupted", "count", "Packets", "{} corrupted"),
    _F("packets.invalid", "count", "Packets", "{} invalid", if_zero=""),
    _F("packets.foreign", "count", "Packets", "{} foreign", if_zero=""),
    _F("packets.lost", "count", "Loss", _in_step("{} lost"), csv=15, nagios=(2, "lost")),
    _F("packets.loss", "percent", "Loss", if_zero="", csv=16, nagios=(3, "loss"), listed="Loss"),
    _F("bounds.loss", "percent-bound", "Loss", "below {} at 95 % confidence"),
    _F("loss-location.sender", "count", "Where lost", "sender {}", needs="packets.lost", csv=19),
    _F("loss-location.path", "count", "Where lost", "path {}", needs="packets.lost", csv=20),
    _F("loss-location.receiver", "count", "Where lost", "receiver {}",
       needs="packets.lost", csv=21),
    _F("loss-location.unknown", "count", "Where lost", "unknown {}", needs="packets.lost", csv=22),
    _F("loss-pattern.runs", "count", "Loss runs", "{} in all", if_zero=""),
    _F("loss-pattern.longest-run", "packets", "Loss runs", "the longest {}",
       needs="loss-pattern.runs"),
    _F("loss-pattern.longest-outage-ms", "ms", "Loss runs", "lasting {}",
       needs="loss-pattern.runs"),
    _F("loss-pattern.head", "count", "Loss runs", "{} lost at the start", if_zero=""),
    _F("loss-pattern.tail", "count", "Loss runs", "{} lost at the end", if_zero=""),
    _F("bounds.bit-error", "ratio-bound", "Bit errors", "below {} at 95 % confidence"),
    _F("snr-cost", "percent", "SNR cost", "{} of signal-to-noise"),
    _F("shared-bottleneck", "yes-no", "Bottleneck", "shared by the stations",
       if_zero="no sign of a shared one"),

    _F("packets.reordered", "count", "Reordering", "{} reordered", if_zero="none",
       csv=18, nagios=(5, "reordered")),
    _F("reordering.ratio", "percent", "Reordering", if_zero=""),
    _F("reordering.max-extent", "count", "Reordering", "largest extent {}", if_zero="",
       nagios=(6, "max_extent")),
    _F("reordering.max-lateness-ms", "ms", "Reordering", "at most {} late",
       needs="reordering.max-extent"),
    _F("gaps.mean-us", "us", "Arrival gaps", "mean {}"),
    _F("gaps.mode-us", "us", "Arrival gaps", "commonest {}"),
    _F("gaps.deviation-us", "us", "Arrival gaps", "deviation {}"),
    _F("gaps.max-us", "us", "Arrival gaps", "longest {}"),
    _F("gaps.coarse", "yes-no", "Arrival gaps", "batched by the hosts", if_zero=""),
    _F("delay-variation.median-us", "us", "Delay variation", "median {}"),
    _F("delay-variation.p999-us", "us", "Delay variation", "99.9 % within {}",
       nagios=(7, "delay_variation_us")),
    _F("delay-variation.max-us", "us", "Delay variation", "largest {}"),
    _F("delay-variation.drift-ppm", "number", "Delay variation", "growing by {} us/s",
       needs="delay-variation.growing"),
    _F("delay-variation.buffer-bytes", "size", "Buffer implied"),
    _F("delay-variation.buffer-frames", "packets", "Buffer implied"),
    _F("jitter", "ms", "Jitter", "{} (RFC 3550)", csv=23, nagios=(8, "jitter_ms")),
    _F("one-way-delay.min-ms", "ms", "One-way delay", "{} +/- {one-way-delay.uncertainty-ms:ms}"),
    _F("one-way-delay.method", "text", "One-way delay", "from the {}"),

    _F("arrived.dscp", "list", "Arrived with", "DSCP {}"),
    _F("arrived.ttl", "list", "Arrived with", "TTL {}"),
    _F("arrived.ecn-marked", "count", "Arrived with", "{} ECN congestion marks", if_zero=""),
    _F("probes.small", "yes-no", "Probes", "", if_zero="none arrived"),
    _F("probes.answered", "yes-no", "Probes", "", if_zero="no answer came back",
       needs="probes.small"),
    _F("probes.full-size", "yes-no", "Probes", "full size passes",
       if_zero="{probes.small:if}full size does not pass"),
    _F("probes.largest-size", "size", "Probes", "largest that passes {}"),
    _F("probes.round-trip-ms", "ms", "Probes", "round trip {}"),
    _F("route.forward", "hops", "Route"),
    _F("route.reverse", "hops", "Route back"),
    _F("pacing.held", "yes-no", "Pacing", "held the rate", if_zero="did not hold the rate"),
    _F("pacing.rate-ratio", "percent", "Pacing", "{} of that offered"),
    _F("pacing.on-time", "percent", "Pacing", "{} of gaps within 1 us"),
    _F("pacing.max-late-us", "us", "Pacing", "at most {} late"),
    _F("pacing.burst-share", "percent", "Pacing", "{} in bursts of up to {pacing.burst:count}",
       if_zero=""),
)
# fmt: on


def _workers(host: Json) -> str:
    return "workers at {}" if len(host["worker-loads"]) > 1 else ""


# The keys of hosts.sender and hosts.receiver. The label is a row of the report's table of hosts,
# and the phrase goes into the summary's one line for each host.
HOST_FIGURES = (
    _F("name", "text", "Name"),
    _F("address", "text", "Address"),
    _F("port", "text", "UDP port", "port {}"),
    _F("interface", "text", "Interface", "on {}"),
    _F("mtu", "text", "MTU", "MTU {}"),
    _F("buffer-asked", "size", "Socket buffer asked", "buffer {} asked"),
    _F("buffer-granted", "size", "Socket buffer granted", "{} granted"),
    _F("buffer-ms", "ms", "Stream that it holds", "holding {}"),
    _F("cpu-load", "percent", "CPU (of one core)", "CPU {} of a core"),
    _F("worker-loads", "percents", "Workers' loads", _workers),
    _F("cpus", "text", "CPUs allowed", ""),
    _F("memory-bytes", "size", "Peak memory", ""),
    _F("offload", "text", "Offload", "offload {}"),
    _F("timestamps", "text", "Timestamps", "{} timestamps"),
    _F("socket-drops", "count", "Socket drops", "{} socket drops"),
    _F("interface-drops", "count", "Interface drops", "{} interface drops"),
    _F("clock-synchronized", "yes-no", "Clock synchronised", "", if_zero="clock not synchronised"),
    _F("launch-time", "text", "Packets timed by", "timed by {}"),
    _F("disk.rate", "rate", "Disk's sustained rate", "disk {}"),
    _F("disk.longest-stall-ms", "ms", "Disk's longest stall", "longest stall {}"),
    _F("disk.waited-ms", "ms", "Waited for the disk", "waited {} for it", if_zero=""),
    _F("disk.dropped", "count", "Lost at the disk", "{} packets lost at the disk"),
    _F("kernel", "text", "Kernel", ""),
    _F("version", "text", "udpmon", ""),
)


def csv_keys() -> list[str]:
    """The keys of the CSV's columns, in order."""
    columns = sorted((each.csv, each.key) for each in (*RUN_FIGURES, *FIGURES) if each.csv)
    return [key for _, key in columns]


def nagios_keys() -> dict[str, str]:
    """The key of each name in the performance data, in order."""
    entries = sorted((*each.nagios, each.key) for each in (*RUN_FIGURES, *FIGURES) if each.nagios)
    return {name: key for _, name, key in entries}


def listed() -> list[Figure]:
    """The figures that have a column in lists of runs."""
    return [each for each in FIGURES if each.listed]
