"""Judges foreign streams, and says what a receiver alone cannot know of them."""

from __future__ import annotations

from typing import Iterator

from udpmon.base.formatting import format_rate
from udpmon.base.jsonio import Json
from udpmon.foreign.hearing import MOST_ROWS, Hearing
from udpmon.foreign.legacy import verdict
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.legacy.verdict import Finding
from udpmon.foreign.listening import is_timed
from udpmon.foreign.streams import Source, Stream, restarts, sources, station_name
from udpmon.model.modes import Mode
from udpmon.model.spec import Spec

ABSENT_SECONDS = 1.0
MOST_SENTENCES = 20
SENDER_OR_PATH = (
    "From this end, packets that the sender dropped or delayed look like the path's doing."
    " Check the sender's own counters too, or test the path alone with 'udpmon run'."
)


def findings(hearing: Hearing, found: Json, plan: Plan, own: Json) -> list[Finding]:
    spec = plan.spec
    if not hearing.streams:
        return [_nothing_heard(hearing, spec, own)]
    faults = verdict.faults(found, spec) if "loss-location" in found else []
    if any(fault.state in ("warn", "fail") for fault in faults):
        faults.append(Finding("warn", SENDER_OR_PATH))
    doubts = list(_cut_short(hearing, plan, own))
    if spec.mode:
        doubts += _against_mode(hearing, spec.mode)
    for stream in hearing.wanted:
        doubts += [*_uncounted(stream), *_of_sender(stream, spec), *_absent_threads(stream)]
    doubts += _interruptions(hearing)
    if "loss-location" in found:
        doubts += _of_counts(hearing, found, spec)
    doubts.sort(key=lambda doubt: -verdict.CODES[doubt.state])
    return faults + doubts[:MOST_SENTENCES] or [_passed(found)]


def _passed(found: Json) -> Finding:
    packets, offered = found["packets"], found["offered"]
    what = offered.get("mode") or f"{format_rate(found.get('throughput', 0))} of UDP payload"
    if "mode" in offered and offered.get("flows", 1) > 1:
        what += f" from {offered['flows']} stations"
    lost = f"{packets['lost']:,}" if packets["lost"] else "none"
    return Finding(
        "pass",
        f"The path carried {what} for {found['duration-s']:,.1f} s: {lost} of"
        f" {packets['sent']:,} packets lost between the first that arrived and the last.",
    )


def _nothing_heard(hearing: Hearing, spec: Spec, own: Json) -> Finding:
    latest, port = hearing.latest, f"UDP port {spec.data_port}"
    if latest.get("strays"):
        wanted = "VDIF frames, Mark5B behind VTP, or UDPmon's packets"
        if spec.mode:
            wanted = f"{spec.mode.name}, whose datagrams have {spec.packet_size} bytes with VTP"
        return Finding(
            "inconclusive",
            f"{latest['strays']:,} datagrams came to {port}, the last of {latest['stray-size']}"
            f" bytes from {latest['stray-address']}, but they were not {wanted}"
            f"{f' from {spec.source}' if spec.source else ''}. Check that the sender puts one whole"
            " frame in each: jive5ab needs its mode and a large enough mtu.",
        )
    return Finding(
        "inconclusive",
        f"Nothing came to {port} in {latest.get('elapsed-ns', 0) / 1e9:.0f} s."
        f" {own.get('stopped', '')} Check that the sender is running, and its address and port,"
        " then the firewall and the path's MTU.".replace("  ", " "),
    )


def _cut_short(hearing: Hearing, plan: Plan, own: Json) -> Iterator[Finding]:
    if "stopped" in own and is_timed(plan):
        yield Finding("inconclusive", own["stopped"])
    if hearing.is_full or hearing.latest["crowded-out"]:
        yield Finding(
            "inconclusive",
            f"There were too many streams to count them all (64 at once; {MOST_ROWS:,} streams and"
            " threads in a run). Choose one sender with --source.",
        )


def _frames(kind: str, legacy: bool, payload_bytes: int) -> str:
    if kind == "mark5b":
        return "Mark5B frames"
    return f"{'legacy ' * legacy}VDIF frames with {payload_bytes}-byte payloads"


def _against_mode(hearing: Hearing, mode: Mode) -> Iterator[Finding]:
    expected = _frames(mode.format, mode.legacy, mode.payload_bytes)
    for stream in hearing.unwanted:
        came = f"UDPmon packets of {stream.size} bytes"
        if stream.format != "udpmon":
            came = _frames(stream.format, bool(stream.legacy), stream.payload_bytes)
        yield Finding(
            "warn" if hearing.wanted else "fail",
            f"{mode.name} has {expected}, but {stream.address} sent {came}. None of its"
            f" {stream.facts['datagrams']:,} datagrams was counted. Set the sender's mode, or"
            " change --mode.",
        )
    found = sources(hearing.wanted)
    for source in found:
        yield from _compared(source, mode)
    if any(stream.hides_threads or stream.rate_open for stream in hearing.wanted):
        yield Finding("inconclusive", f"The frames that arrived cannot confirm {mode.name}.")
    elif hearing.wanted and not found:
        yield Finding(
            "inconclusive",
            f"The frames did not reach the turn of a second, so they cannot show the rate of"
            f" {mode.name}. Send for longer.",
        )


def _compared(source: Source, mode: Mode) -> Iterator[Finding]:
    seen = source.mode
    if seen.data_bps != mode.data_bps:
        state, advice = "fail", "Check the sender's mode, and that all of its threads come here."
    elif mode.format == "vdif" and seen != mode:
        state, advice = "warn", "The rate is right; check the sender's channels and bits."
    else:
        return
    yield Finding(state, f"{source.address} sent {source.name}, not {mode.name}. {advice}")


def _uncounted(stream: Stream) -> Iterator[Finding]:
    if stream.facts["untracked"]:
        yield Finding(
            "inconclusive",
            f"{stream.label} has more threads than can be followed, so not all were counted."
            " Send fewer to one port.",
        )


def _of_sender(stream: Stream, spec: Spec) -> Iterator[Finding]:
    if stream.speed() < 1:
        yield Finding(
            "inconclusive",
            f"{stream.label} came at {100 * stream.speed():.4g} % of the rate that its frames"
            " state: the sender is too slow, or a queue is filling. The mode was not tested.",
        )
    if stream.bare and stream.rate_open:
        yield Finding(
            "inconclusive",
            f"{stream.label} may have lost the last frames of every second, which without VTP"
            " leaves no gap. Give --mode, so that its frame rate is known.",
        )
    invalid = stream.facts["invalid"]
    if invalid:
        yield Finding(
            "warn",
            f"{stream.label} had {invalid:,} frames marked as invalid. They arrived, but hold no"
            " samples: check the sampler, or whatever relays it.",
        )
    numbered = stream.facts.get("counts")
    threads = [t["counts"] for t in stream.threads if "counts" in t and not t["mistimed"]]
    if numbered and threads:
        missing = sum(counts["expected"] - counts["received"] for counts in threads)
        skipped = missing - (numbered["expected"] - numbered["received"])
        if skipped > spec.loss_warn * numbered["expected"]:
            yield Finding(
                "warn",
                f"{stream.label} lacks {skipped:,} frames more than it lacks VTP numbers: they were"
                " gone before the sender numbered them, and are not counted as lost. Check it.",
            )


def _slack_ns(stream: Stream, holder: Json) -> float:
    """How long it may be silent without having stopped."""
    packets: int = holder.get("counts", {}).get("received") or stream.facts["datagrams"]
    return 1e9 * max(ABSENT_SECONDS, 3 * stream.seconds / max(packets, 10))


def _absent_threads(stream: Stream) -> Iterator[Finding]:
    for thread in stream.threads:
        late = thread["first-ns"] - min(each["first-ns"] for each in stream.threads)
        early = max(each["last-ns"] for each in stream.threads) - thread["last-ns"]
        if stream.surplus_s is not None and -stream.surplus_s < max(late, early) / 2e9:
            continue  # Its frames came as invalid ones, or are counted as lost.
        if max(late, early) > _slack_ns(stream, thread) and not thread["mistimed"]:
            yield Finding(
                "inconclusive",
                f"Thread {thread['thread']} of station {station_name(thread['station'])} was absent"
                f" for the {'first' if late > early else 'last'} {max(late, early) / 1e9:,.1f} s,"
                " which is not counted as loss. Check the sampler.",
            )


def _interruptions(hearing: Hearing) -> Iterator[Finding]:
    replaced = restarts(hearing.wanted)
    for address in dict.fromkeys(stream.address for stream in replaced):
        times = sum(stream.address == address for stream in replaced)
        yield Finding(
            "warn",
            f"The stream from {address} started afresh {'once' if times == 1 else f'{times} times'}"
            ": its port, numbers, times or mode changed. Each part is counted by itself, and what"
            " was lost between them is unknown.",
        )
    for stream in hearing.wanted:
        silent_ns = hearing.latest["now-ns"] - stream.facts["last-ns"]
        if stream not in replaced and silent_ns > _slack_ns(stream, stream.facts):
            yield Finding(
                "inconclusive",
                f"{stream.label} fell silent {silent_ns / 1e9:,.1f} s before the end. Either the"
                " sender stopped or the path failed: ask the sender how long it ran.",
            )


def _of_counts(hearing: Hearing, found: Json, spec: Spec) -> Iterator[Finding]:
    packets = found["packets"]
    unexplained = hearing.latest["drops"] - found["loss-location"]["receiver"]
    if unexplained > spec.loss_warn * packets["sent"]:
        yield Finding(
            "inconclusive",
            f"This host's socket dropped {unexplained:,} datagrams that left no gap, so they came"
            " before the first packet or after the last, or were of another stream. Raise"
            " net.core.rmem_max and --buffer-size, or give the receiver an idle CPU.",
        )
    if packets["loss"] <= spec.loss_warn:
        yield from verdict.too_short(packets["sent"], spec)


def notes(hearing: Hearing, found: Json, plan: Plan, utc_offset_ns: int) -> list[str]:
    if "loss-location" not in found:
        return []
    general = [
        "Loss before the first packet and after the last is unknown, and so is the sender's share"
        " of any loss: 'sent' spans the lowest to the highest number seen, and 'path' includes"
        " the sender."
    ]
    if not is_timed(plan):
        general.append(
            "A path that fails looks like a sender that has finished. For a pass, give --duration"
            " or press Ctrl-C while the stream still flows."
        )
    if "delay-variation" in found and any(each.format != "udpmon" for each in hearing.wanted):
        general.append(
            "Delay variation and jitter are against the frames' nominal times, so they include the"
            " sender's own unevenness."
        )
    each = [note for stream in hearing.wanted for note in _stream_notes(stream)]
    each += _clock_notes(hearing.wanted, utc_offset_ns)
    return general + list(dict.fromkeys(each))[:MOST_SENTENCES]


def _span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.1f} s"


def _clock_notes(streams: list[Stream], utc_offset_ns: int) -> Iterator[str]:
    offsets: dict[str, list[float]] = {}
    for stream in streams:
        for thread in (each for each in stream.threads if each["frames-per-second"]):
            dated = thread["first-second"] + thread["first-frame"] / thread["frames-per-second"]
            offset = dated - (thread["first-ns"] + utc_offset_ns) / 1e9
            name = f"station {station_name(thread['station'])} at {stream.address}"
            if stream.format == "mark5b":  # Its day is the last three digits of the MJD.
                offset = (offset - (40587 - 500) * 86400) % 86_400_000 - 43_200_000
                name = stream.address
            offsets.setdefault(name, []).append(offset)
    for name, each in offsets.items():
        if max(each) - min(each) >= 0.5:
            yield f"The threads of {name} are dated {_span(max(each) - min(each))} apart."
        nearest = min(each, key=abs)
        if abs(nearest) >= 0.5:
            yield (
                f"The frames of {name} are dated {_span(abs(nearest))}"
                f" {'ahead of' if nearest > 0 else 'behind'} this host's clock."
            )


def _stream_notes(stream: Stream) -> Iterator[str]:
    mistimed = sum(thread["mistimed"] for thread in stream.threads)
    if stream.bare:
        yield "Without VTP, packets are numbered by their times: order and gaps are per thread."
    if stream.hides_threads:
        yield f"{stream.label} has threads of which no valid frame arrived: its mode is unknown."
    if stream.rate_open:
        yield f"{stream.label} fits more than one frame rate: its mode is unknown."
    if stream.speed() > 1:
        yield (
            f"{stream.label} came {stream.speed():.3g} times as fast as its frames state, so it has"
            " no delay variation."
        )
    if mistimed:
        yield (
            f"{stream.label} had {mistimed:,} frames whose times do not follow from the others', so"
            " it has no delay variation, and their threads have no counts."
        )
    elif stream.format == "udpmon" and stream.facts["untimed"]:
        yield (
            f"{stream.label} had no usable send time in {stream.facts['untimed']:,} packets, which"
            " delay variation leaves out. udpmon_send's times end after 214 s, or the first burst."
        )
    elif stream.threads and not all(thread["frames-per-second"] for thread in stream.threads):
        yield f"{stream.label} did not show its frame rate, which takes the turn of a second."
