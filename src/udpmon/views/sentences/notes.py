"""Sentences for notes, which have no say in the verdict."""

TEMPLATES = {
    "small-buffer": (
        "The {role}, {host}, asked for a socket buffer of {asked:,} bytes and was granted"
        " {granted:,}. To allow it, run there: sysctl -w net.core.{sysctl}={asked}"
    ),
    "other-cpu": "The {role}, {host}, could not use CPU {cpu}, and ran on {cpus}.",
    "several-workers": (
        "{host} sent with {workers} workers, whose packets can crowd each other, so it cannot"
        " tell which were in bursts. A run with --workers 1, or a diagnosis, can."
    ),
    "no-launch-time": (
        "The interface of {host} did not hold packets until their launch times, so the sender timed"
        " them itself. To see its queue, which must be {queue}, run there: tc qdisc show"
    ),
    "no-gso": "{host} has no UDP segmentation offload, so it batched with sendmmsg.",
    "no-kernel-timestamps": "{host} gave no kernel timestamps: gaps include its scheduling delays.",
    "clock-stepped": "The wall clock of {host} was stepped; arrival times are corrected.",
    "hidden-port": (
        "The port under {interface} on {host} cannot be read from there, so its drops count as the"
        " path's."
    ),
    "unrelated-drops": (
        "The drop counters of {host} also rose while the stream was off, so they excuse no loss."
    ),
    "batched": (
        "To hold the rate, {host} sent up to {packets} packets at a time. The gaps therefore"
        " describe the hosts, not the path."
    ),
    "gro-drops": (
        "{host} read packets in batches, and its socket counts a dropped batch once. Loss that such"
        " drops could explain is put down as unknown."
    ),
    "kernel-refused": "The kernel of {host} refused packets: {why}.",
    "slow-interface": "{host} had to wait for its interface, which is slower than the stream.",
    "dscp-changed": "The path re-marked DSCP {asked} as {seen}.",
    "several-ttls": "Packets arrived with more than one TTL, so they took more than one route.",
    "rerouted-in-run": (
        "A route between {source} and {dest} changed during the run: hop {hop} from {source} was"
        " {was} before it, and {now} after it."
    ),
    "routes-unequal": (
        "The two directions take different routes: {dest} is hop {out} from {source}, which is hop"
        " {back} on the way back."
    ),
    "too-late": "{packets:,} packets came too late to be placed; first copies among them are lost.",
    "damaged": (
        "{packets:,} packets were damaged on the way: they reached {host} with a bad UDP checksum."
    ),
    "other-socket-drops": (
        "The socket of {host} counted {drops:,} drops, but only {ours:,} packets are missing there:"
        " the rest were not of the stream."
    ),
    "sizes-left-out": "Packets of {size} bytes do not pass, so larger sizes are left out.",
    "sender-alone": (
        "The receiver's report did not come, so there are only the totals that it gave the sender"
        " over the data path. They cannot show where a packet was lost."
    ),
    "receiver-alone": (
        "The figures are the receiver's alone. They cover the first {seconds:duration} of the"
        " stream, up to the last packet that arrived; it then waited {silent:duration} for more."
    ),
}
