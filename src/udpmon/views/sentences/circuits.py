"""Sentences for the acceptance of a circuit."""

TEMPLATES = {
    # Its start.
    "circuit-on-time": (
        "The circuit was up within {most:duration} of its start ({grace:duration} is allowed)."
    ),
    "circuit-late": (
        "The circuit came up late: it was still down {least:duration} after its start, and up"
        " {most:duration} after it ({grace:duration} is allowed)."
    ),
    "circuit-perhaps-late": (
        "The circuit came up between {least:duration} and {most:duration} after its start, which"
        " may be more than the {grace:duration} allowed."
    ),
    "start-not-seen": (
        "Whether it came up on time is unknown: it was up when first probed, {most:duration} after"
        " its start."
    ),
    "start-not-promised": "The circuit has no start time, so it cannot be late.",
    "circuit-inactive": "The circuit did not come up: at {when} the provider called it inactive.",
    "circuit-dead": "The circuit carried nothing at {when}{claim}. {why}",
    "called-active": ", although the provider called it active",
    "circuit-not-probed": "The circuit could not be probed. {why}",
    "control-on-circuit": (
        "A host that is reached only over the circuit cannot show that it is dead. Give each"
        " station a management address as its host, and a circuit-address."
    ),
    # Its booking.
    "circuit-failed": "The provider has ended the circuit as failed.",
    "circuit-over": "The circuit is no longer booked: it is {state}.",
    "circuit-not-provisioned": (
        "The circuit is reserved but not provisioned, so the provider is right to keep it down."
        " Provision it, as 'udpmon circuit book' does."
    ),
    "circuit-changed": "The capacity was changed to {rate:rate} during the tests. Run them again.",
    "provider-says": "{finding} The provider says: {words}",
    "provider-silent": "The provider's last word on the circuit may be out of date: {why}.",
    "acceptance-stopped": "The wait for the circuit was interrupted.",
    # Its tests.
    "in-check": "{title}: {finding}",
    "run-said": "{why}",
    "mtu-passed": "IP packets of {mtu} bytes pass whole.",
    "circuit-mtu": "The largest IP packet that passes has {mtu} bytes, not {wanted}.",
    "host-mtu": (
        "A host's own MTU is {mtu}, so {wanted} could not be tried. Raise it, or give --mtu {mtu}."
    ),
    "circuit-undersized": "The circuit is undersized. {why}",
    "left-out": "This was left out, because the steps up to the capacity failed.",
    "policed": "Of 125 % of the capacity, {rate:rate} arrived, so the circuit is policed.",
    "not-policed": (
        "Of 125 % of the capacity, {rate:rate} arrived. Nothing holds the circuit to its rate."
    ),
    "overload-unjudged": "The overload could not be judged. {why}",
}
