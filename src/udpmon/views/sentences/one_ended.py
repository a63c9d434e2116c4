"""Sentences for `udpmon send` and `udpmon recv`, whose far end is other equipment."""

TEMPLATES = {
    # The one end gives its own reason, as `why`.
    "held-here": "{why}",
    "failed-here": "{why}",
    "interrupted": "{why}",
    "watch-instead": "To follow an observation's streams, use 'udpmon watch', which no hold stops.",
    # Sending.
    "host-port": "{host} port {port}",
    "arrival-unknown": (
        "Sent {packets:,} packets to {far}. This end cannot see how many arrived: read the far"
        " end's count."
    ),
    "port-closed": "Packets to {far} met '{error}'. Start the receiver first, and check its port.",
    "network-error": "Packets to {far} met '{error}'. Check the route.",
    "refused-here": (
        "This host's kernel refused {packets:,} of the packets ({why}), so the far end will count"
        " them as lost."
    ),
    "too-large-to-send": (
        "Packets of {size} bytes need an MTU of {needed}, but {where}. Raise the MTU, or use"
        " smaller packets."
    ),
    "interface-mtu": "{interface} has {mtu}",
    "path-mtu-smaller": "the path's is smaller",
    "sent-in-batches": "To hold the rate, this host sent up to {packets} packets at a time.",
    "own-port-dropped": (
        "This host's interface and its queue dropped {packets:,} packets of all traffic meanwhile,"
        " which may explain loss at the far end."
    ),
    # Lines of progress.
    "sent-so-far": "{packets:,} packets",
    "missing-so-far": "{packets:,} missing so far",
    "nothing-lately": "nothing for {seconds:.0f} s",
    "learning": "learning the stream",
    "not-as-expected": "not of the mode expected",
    "in-modes": "{finding}  {modes}",
    # Receiving: the whole port.
    "carried-for": (
        "The path carried {what} for {seconds:,.1f} s: {lost:none} of {sent:,} packets lost between"
        " the first that arrived and the last."
    ),
    "from-stations": "{what} from {stations} stations",
    "sender-or-path": (
        "From this end, packets that the sender dropped or delayed look like the path's doing."
        " Check the sender's own counters too, or test the path alone with 'udpmon run'."
    ),
    "nothing-came": (
        "Nothing came to UDP port {port} in {seconds:.0f} s.{why} Check that the sender is running,"
        " and its address and port, then the firewall and the path's MTU."
    ),
    "and-also": " {what}",
    "only-strays": (
        "{datagrams:,} datagrams came to UDP port {port}, the last of {bytes} bytes from {address},"
        " but they were not {wanted}. Check that the sender puts one whole frame in each: jive5ab"
        " needs its mode and a large enough mtu."
    ),
    "any-frames": "VDIF frames, Mark5B behind VTP, or UDPmon's packets",
    "frames-of-mode": "{mode}, whose datagrams have {bytes} bytes with VTP",
    "from-host": "{finding} from {host}",
    "too-many-streams": (
        "There were too many streams to count them all (64 at once; {rows:,} streams and threads in"
        " a run). Choose one sender with --source."
    ),
    "overflow-without-gap": (
        "This host's socket dropped {packets:,} datagrams that left no gap, so they came before the"
        " first packet or after the last, or were of another stream. Raise net.core.rmem_max and"
        " --buffer-size, or give the receiver an idle CPU."
    ),
    "damaged-without-gap": (
        "{packets:,} datagrams arrived with a bad UDP checksum, and cannot be placed in any stream."
        " Look for a faulty router, line card or NIC, or a sender that writes wrong checksums."
    ),
    # Receiving: the mode.
    "other-frames": (
        "{mode} has {expected}, but {address} sent {came}. None of its {datagrams:,} datagrams was"
        " counted. Set the sender's mode, or change --mode."
    ),
    "vdif-frames": "VDIF frames with {bytes}-byte payloads",
    "legacy-vdif-frames": "legacy VDIF frames with {bytes}-byte payloads",
    "mark5b-frames": "Mark5B frames",
    "udpmon-packets": "UDPmon packets of {bytes} bytes",
    "other-rate": (
        "{address} sent {sent}, not {mode}. Check the sender's mode, and that all of its threads"
        " come here."
    ),
    "other-channels": (
        "{address} sent {sent}, not {mode}. The rate is right; check the sender's channels and"
        " bits."
    ),
    "mode-unconfirmed": (
        "The valid frames that arrived cannot confirm {mode}. Check the sender's mode."
    ),
    "no-turn-of-second": (
        "The frames did not reach the turn of a second, so they cannot show the rate of {mode}."
        " Send for longer."
    ),
    # Receiving: one stream.
    "stream-from": "The stream from {address} port {port}",
    "too-many-threads": (
        "{stream} has more threads than can be followed, so not all were counted. Send fewer to one"
        " port."
    ),
    "slower-than-stated": (
        "{stream} came at {share:percent} of the rate that its frames state: the sender is too"
        " slow, or a queue is filling. The mode was not tested."
    ),
    "ends-of-seconds-unseen": (
        "{stream} may have lost the last frames of every second, which without VTP leaves no gap."
        " Give --mode, so that its frame rate is known."
    ),
    "invalid-frames": (
        "{stream} had {frames:,} frames marked as invalid. They arrived, but hold no samples: check"
        " the sampler, or whatever relays it."
    ),
    "frames-never-numbered": (
        "{stream} lacks {frames:,} frames more than it lacks VTP numbers: they were gone before the"
        " sender numbered them, and are not counted as lost. Check it."
    ),
    "thread-began-late": (
        "Thread {thread} of station {station} was absent for the first {seconds:,.1f} s, which is"
        " not counted as loss. Check the sampler."
    ),
    "thread-ended-early": (
        "Thread {thread} of station {station} was absent for the last {seconds:,.1f} s, which is"
        " not counted as loss. Check the sampler."
    ),
    "restarted": (
        "The stream from {address} started afresh {often}: its port, numbers, times or mode"
        " changed. Each part is counted by itself, and what was lost between them is unknown."
    ),
    "once": "once",
    "times": "{times} times",
    "fell-silent": (
        "{stream} fell silent {seconds:,.1f} s before the end. Either the sender stopped or the"
        " path failed: ask the sender how long it ran."
    ),
    # Receiving: notes.
    "ends-unknown": (
        "Loss before the first packet and after the last is unknown, and so is the sender's share"
        " of any loss: 'sent' spans the lowest to the highest number seen, and 'path' includes"
        " the sender."
    ),
    "no-duration": (
        "A path that fails looks like a sender that has finished. For a pass, give --duration or"
        " press Ctrl-C while the stream still flows."
    ),
    "nominal-times": (
        "Delay variation and jitter are against the frames' nominal times, so they include the"
        " sender's own unevenness."
    ),
    "numbered-by-time": (
        "Without VTP, packets are numbered by their times: order and gaps are per thread."
    ),
    "hidden-threads": "{stream} has threads of which no valid frame arrived: its mode is unknown.",
    "frame-rate-open": "{stream} fits more than one frame rate: its mode is unknown.",
    "frame-rate-unknown": "{stream} did not show its frame rate, which takes the turn of a second.",
    "faster-than-stated": (
        "{stream} came {times:.3g} times as fast as its frames state, so it has no delay variation."
    ),
    "mistimed-frames": (
        "{stream} had {frames:,} frames whose times do not follow from the others', so it has no"
        " delay variation, and their threads have no counts."
    ),
    "untimed-packets": (
        "{stream} had no usable send time in {packets:,} packets, which delay variation leaves out."
        " udpmon_send's times end after 214 s, or the first burst."
    ),
    "station-at": "station {station} at {address}",
    "threads-dated-apart": "The threads of {who} are dated {apart} apart.",
    "station-clock-ahead": "The frames of {who} are dated {by} ahead of this host's clock.",
    "station-clock-behind": "The frames of {who} are dated {by} behind this host's clock.",
    "days": "{days:,.0f} days",
    "span": "{seconds:duration}",
}
