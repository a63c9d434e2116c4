"""Sentences for the procedures' own conclusions."""

TEMPLATES = {
    # A stream.
    "carried": "The path carried {what}: {lost:none} of {sent:,} packets lost.",
    "payload-rate": "{rate:rate} of UDP payload",
    "flows-of": "{flows} flows of {what}",
    "bursts-of": "bursts of {size:,} packets at {what}",
    "on-path": "{sender} to {receiver}: {finding}",
    "bursts-overflow": (
        "Bursts of {size:,} packets overflow a buffer of about {packets:,} packets ({bytes:,}"
        " bytes) in front of a {rate:rate} bottleneck. Pace the sender, or deepen that queue."
    ),
    "shared-bottleneck": (
        "{senders} {evidence}. Together they offered {offered:rate} on the wire, and {arrived:rate}"
        " arrived. Each may pass alone: look where their paths join, such as the uplink of"
        " {receiver}."
    ),
    "same-queue": "share a bottleneck: they all wait {ms:.3g} ms in its queue",
    "same-loss": "seem to share a bottleneck: they lose alike, at the same times",
    # A step of a sweep or a ramp.
    "rate-and-size": "{rate:rate} on the wire in {size}-byte packets",
    "at-step": "At {step}: {finding}",
    "step-passed": "This step passed.",
    "step-unfinished": "This step did not run to its end.",
    "queue-filling": (
        "The packets arrived more slowly than they left: a queue on the path was filling."
    ),
    "queue-of-own-bursts": (
        "The sender's own bursts left a queue on the path, which may hide an overload."
    ),
    # A sweep.
    "sweep-passed": "All {steps} steps passed, up to {step}.",
    "sweep-points-left-out": (
        "{points} points of the sweep did not fit. Give a longer duration or fewer points."
    ),
    "sweep-thinned": (
        "Each step costs two round trips, so {points} of the lower rates were left out. A longer"
        " duration has room for them."
    ),
    # A ramp.
    "ramp-ceiling": "The path carried all that was asked: {step}.",
    "ramp-below-ceiling": "{who} carries {bound}{step}, not the {ceiling:rate} asked for.{mode}",
    "ramp-no-rate": "{who} carried no rate cleanly, down to {step}.",
    "limit-path": "The path",
    "limit-host": "A host limited the test, so the path's own limit was not found. The pair",
    "limit-perhaps-host": "The sender's bursts may have been the limit. The pair",
    "at-least": "at least ",
    "highest-mode": " The highest mode that fits is {mode}, and it passed.",
    "loss-at-any-rate": (
        "The path lost {share:percent} of all packets, at {lowest:rate} on the wire as at"
        " {highest:rate}. The loss does not follow the rate, so a lower rate will not help. Find"
        " its cause with --measurement diagnose."
    ),
    "loss-not-tied-to-rate": (
        "The path lost {share:percent} of all packets, at rates down to {lowest:rate} on the wire."
        " Nothing shows that the rate was the cause, so a lower rate may not help. Find its"
        " cause with --measurement diagnose."
    ),
    "ramp-unfinished": "The ramp did not finish. Give a longer duration.",
    # A ramp of several senders.
    "together-ceiling": "All {senders} senders got through together: {rate:rate} on the wire.",
    "together-below-ceiling": "{carried}, not the {ceiling:rate} asked for.",
    "together-carried": (
        "The {senders} senders got through together at {rate:rate} on the wire, which is"
        " {share:percent} of each one's rate"
    ),
    "ramp-not-together": (
        "The steps were too short for the round trips, so the senders may not have been on at one"
        " time. Give a longer duration."
    ),
    # A latency test.
    "round-trip": (
        "The round trip is {least_ms:.3f} ms at best and {median_ms:.3f} ms as a rule. This does"
        " not test any rate."
    ),
    "unanswered": "{lost:,} of {sent:,} requests ({share:percent}) got no response.",
    "requests-lost": "{unanswered} Run a stream each way to see which loses them.",
    "requests-lost-at-hosts": (
        "{unanswered} The hosts' own sockets and queues can explain {packets:,}."
    ),
    "latency-sizes-left-out": (
        "The round trip is so long that there was no time for requests of {sizes} bytes. Give a"
        " longer duration."
    ),
}
