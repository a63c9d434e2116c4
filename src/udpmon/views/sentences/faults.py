"""Sentences for what the figures of a stream or a step show."""

TEMPLATES = {
    # Loss on the path.
    "path-loss": (
        "The path lost {lost:,} of {sent:,} packets ({share:percent}; the limit is"
        " {limit:percent}){besides}.{advice:next}"
    ),
    "hosts-could-explain": ", and the hosts could explain {more:,} more",
    "advice-damage": (
        "The path damaged {damaged:,} of them: they arrived with a bad UDP checksum. Look for a"
        " faulty router, line card or NIC."
    ),
    "advice-filter": "Probes passed but no data did: look for a filter or a policer.",
    "advice-smaller-bursts": "Try smaller bursts, to find the size that passes.",
    "advice-outage": (
        "Most of them went in one outage: ask the network's operators what happened then."
    ),
    "advice-delivered": "It delivered {rate:rate} on the wire.",
    "advice-diagnose": (
        "To find what is wrong and where, give these options to 'pscheduler task udpmon', or run:"
        " udpmon run {options}"
    ),
    "outage": (
        "Nothing arrived for {ms:,.0f} ms ({packets:,} packets in a row), which the hosts cannot"
        " explain. Look for a link flap, a route change or a full queue at that time."
    ),
    "flow-loss": (
        "Flow {flow} lost {lost:,} of its {sent:,} packets ({share:percent}), and the other flows"
        " {others:percent}. {advice}"
    ),
    "advice-flow": (
        "Flows differ only in their source port: look for one bad link in a bundle, or among"
        " equal-cost routes."
    ),
    "advice-flow-unplaced": "The hosts could explain that, so run it again on idle hosts.",
    # Loss that is, or may be, a host's.
    "lost-at-socket": (
        "{packets:,} packets ({share:percent}) were dropped at the receiver's socket, not on the"
        " path. Raise net.core.rmem_max and buffer-size there, or give the receiver an idle CPU."
    ),
    "refused-by-sender": (
        "{packets:,} packets ({share:percent}) were refused by the sender's own kernel, and never"
        " reached the path. Check that host's interface speed, queue length and firewall with"
        " 'udpmon doctor'."
    ),
    "lost-at-sender-port": (
        "{packets:,} packets ({share:percent}) were lost while the sender's own interface or queue"
        " was dropping packets{counters}, so the path cannot be blamed. Check that host with"
        " 'udpmon doctor'."
    ),
    "lost-at-receiver-port": (
        "{packets:,} packets ({share:percent}) were lost while the receiver's own interface was"
        " dropping packets{counters}, so the path cannot be blamed. Check that host with 'udpmon"
        " doctor'."
    ),
    "counters": " ({names})",
    "lost-at-socket-perhaps": (
        "{packets:,} packets ({share:percent}) may be among the drops of the receiver's socket, so"
        " the path cannot be blamed. Raise net.core.rmem_max and buffer-size there, or give the"
        " receiver an idle CPU."
    ),
    "lost-in-bursts": (
        "{packets:,} packets ({share:percent}) were lost in or just behind the sender's own bursts,"
        " which a path may refuse although it carries an even stream. Give the sender an idle CPU."
    ),
    "lost-without-sender-report": (
        "{packets:,} packets ({share:percent}) cannot be placed without the sender's report."
    ),
    "lost-without-receiver-report": (
        "{packets:,} packets ({share:percent}) cannot be placed without the receiver's report."
    ),
    # The sender's pace.
    "slow-sender": (
        "The sender {how}, so the path was not fully tested. Give the sender an idle CPU, and check"
        " its interface with 'udpmon doctor'."
    ),
    "off-schedule": "could not keep to its schedule",
    "reached-only": "reached only {rate:rate} of UDP payload, {share:percent} of the rate",
    "sender-queue": (
        "Packets waited up to {seconds:duration} in the queue of the sender's own port, so the path"
        " was not fully tested. Look for a shaper or other traffic on that host, with 'udpmon"
        " doctor'."
    ),
    # Disks.
    "lost-at-disk": (
        "{packets:,} packets reached {host} but were lost at its disk, not on the path. {why}"
    ),
    "held-up-by-disk": (
        "{host} waited {seconds:duration} for its disk and fell behind, so the path was not fully"
        " tested. {why}"
    ),
    "slow-disk": "The disk of {host} is too slow, which its buffer hid in so short a run. {why}",
    "disk-rate": "It sustained {rate:rate}, and the stream needs {needed:rate}.",
    "disk-stalled": "It stalled for {stall:duration}, and its buffer holds {buffer:duration}.",
    "disk-unreported": "{host} gave no figures for its disk, so that is untested. Run it again.",
    # Other faults.
    "too-short": (
        "{sent:,} packets are too few to show that the loss is under {limit:percent}: that takes"
        " {needed:,}. Run for longer, or raise loss-warn."
    ),
    "corrupted": (
        "{packets:,} packets arrived with changed bytes and a good checksum. Look for a faulty NIC,"
        " memory or middlebox."
    ),
    "duplicates": (
        "{packets:,} duplicates arrived, for {sent:,} packets sent, and a recorder may store such"
        " packets twice. Look for a loop, a mirror port or a bundle that floods."
    ),
    "reordering": (
        "A packet was overtaken by {extent:,} others, and a recorder waits for about {window}. Look"
        " for per-packet load balancing, or widen the recorder's window."
    ),
    "delay-grows": (
        "The delay grew by {ms:.3g} ms each second: a queue on the path is filling, and a longer"
        " run would lose packets. Run a ramp to find its rate."
    ),
    "delay-varies": (
        "The delay varied by {ms:.3g} ms (99.9th percentile): packets are queueing on the path."
        " Look for competing traffic."
    ),
}
