"""Sentences for the faults that a diagnosis finds, and for their evidence."""

TEMPLATES = {
    "diagnosis-clean": (
        "No fault was found at {step}: {lost:none} of {sent:,} packets lost, from {ports} source"
        " ports."
    ),
    "diagnosis-unfinished": "The diagnosis ran out of time before it knew. Give a longer duration.",
    "diagnosis-unsteady": (
        "The path showed no fault, but the hosts spoilt the longest step at the full rate. {why}"
    ),
    "return-loss": (
        "{lost:,} of {sent:,} answers ({share:percent}) were lost on the way back. Diagnose that"
        " direction with --reverse."
    ),
    # A fault and its place.
    "fault": "{finding} It lies between {after} and {before}.{longer}",
    "named": "{address} ({name})",
    "run-longer": " To narrow that, diagnose for about {seconds:duration}.",
    "found-loss": (
        "The path loses {share:percent} of packets, large and small alike, and a lower rate does"
        " not help."
    ),
    "found-rare-loss": (
        "The path loses {share:percent} of packets. Nothing ties that to their rate, size or port."
    ),
    "found-bit-errors": (
        "Bit errors, at a rate of about {errors:.1e}, cost {share:percent} of packets: the larger a"
        " packet, the likelier its loss. Look for a dirty fibre or a failing optic."
    ),
    "found-policer": (
        "A policer lets through {rate:rate} on the wire, with a bucket of about {bytes:,} bytes,"
        " and drops the rest."
    ),
    "found-bottleneck": (
        "A bottleneck carries {rate:rate} on the wire, behind a queue of {bound}{bytes:,} bytes"
        " ({ms:,.1f} ms)."
    ),
    "found-flow": (
        "Only some source ports lose packets ({ports}), up to {share:percent}. Look for one bad"
        " link in a bundle, or among equal-cost routes."
    ),
    "found-mtu": "A link drops IP packets of {needed} bytes{figure}.",
    "mtu-is": ": its MTU is {mtu}",
    "found-outages": "The path goes dead for about {ms:,.0f} ms, {when}.",
    "outages-every": "every {seconds:.3g} s",
    "outages-counted": "with no period to be seen (outages: {count})",
    "found-blocked": (
        "Nothing reaches UDP port {port} of the receiver: a filter blocks it, or a link is down."
    ),
    "found-host": "The {role} at {address} is the limit, so the path was not fully tested. {why}",
    # Evidence.
    "lost-at-rate": (
        "At {rate:rate} on the wire, {lost:none} of {sent:,} were lost ({share:percent})."
    ),
    "lost-of-size": "Of {sent:,} packets of {size} bytes, {lost:none} were lost ({share:percent}).",
    "lost-from-port": "From port {port}, {lost:none} of {sent:,} were lost ({share:percent}).",
    "lost-in-outages": (
        "{lost:,} of {sent:,} packets ({share:percent}) were lost in outages, of which there were"
        " {outages}."
    ),
    "lost-down-to": "Packets were lost at rates down to {rate:rate} on the wire.",
    "delay-rose": "Under overload, the one-way delay rose by {ms:,.1f} ms.",
    "delay-steady": "Under overload, the one-way delay did not rise.",
    "size-unanswered": "No probe with {size} bytes of UDP payload reached the receiver.",
    "size-streamed": "Packets with {size} bytes did.",
    "ports-unanswered": "Nothing from these source ports was answered: {ports}.",
    "ports-answered": "These were: {ports}.",
    "host-slow": (
        "It managed {rate:rate} on the wire. Give it an idle CPU, and check its interface with"
        " 'udpmon doctor'."
    ),
    "hop-answers": "Hop {hop}{address:next} answered {answered:none} of {sent:,} probes.",
    "hop-address": "({address})",
    "hop-delay": "Under overload, the round trip rose by {ms:,.1f} ms from one to the next.",
}
