"""Sentences for what kept a run from being measured to its end."""

TEMPLATES = {
    # By design. A host that takes no part gives its own reason, as `why`.
    "outside-window": "{why}",
    "held": "{effect}, because of the {role}, {host}. {why}",
    "receiver-observing": "{effect}: {host} is observing.",
    "nothing-sent": "Nothing was sent",
    "stream-stopped": "The stream was stopped",
    "misfit": "{why}",
    "misfit-mtu": (
        "{what} needs an MTU of {needed} bytes, but {where} has {reserved}. Nothing was sent."
        " Reserve a larger MTU or use smaller packets."
    ),
    "misfit-rate": (
        "{what} needs {needed:rate} on the wire, but {where} has {reserved:rate}. Nothing was sent."
        " Reserve at least {megabits} Mbit/s or lower the rate."
    ),
    "the-stream": "The stream",
    "reservation": "reservation {id}",
    "the-reservation": "the reservation",
    # An end failed, or was stopped.
    "policy-refused": "The receiver, {host}, refused. {why}",
    "end-failed": "The {role}, {host}, failed. {why}",
    "both-failed": "{receiver} {sender}",
    "no-reason": "It gave no reason.",
    "no-result": (
        "The {role}, {host}, gave no result: it was killed, frozen or never started. See the log on"
        " that host."
    ),
    "missed-common-start": "The sender, {host}, was not ready for the common start.",
    "stopped": "{why} The figures cover what was sent until then.",
    "stopped-at-once": "{why} Nothing had been measured.",
    "run-stopped": "The run was stopped.",
    "running": "The run had not ended when this was written.",
    "unfinished": "{sender} and {receiver} did not both see the run to its end.",
    "not-run": "The run could not be made: {why}.",
    "internal-error": (
        "udpmon could not work the result out ({error}). This is a bug in udpmon: please report it."
    ),
    # The probes before a step, and the answers during it.
    "between": "from {sender} to {receiver}",
    "never-began": "The stream {between} never began.",
    "port-refused": (
        "The stream {between} was cut short, because UDP port {port} began to be refused while the"
        " receiver was still listening. Look for a firewall change."
    ),
    "receiver-silent": (
        "The stream {between} was given up, because nothing had come back from the receiver for"
        " minutes. The figures cover what was sent until then."
    ),
    "path-went-dead": (
        "The path {between} passed the first probes and then went dead. Run it again."
    ),
    "return-blocked": (
        "Probes {between} arrived, but no answer came back, so nothing was streamed. Let UDP from"
        " port {port} of the receiver return to the sender."
    ),
    "path-dead": (
        "The path {between} is dead: the receiver listened on UDP port {port}, and no probe"
        " arrived{said}. Check the circuit and the firewalls, and that the two clocks agree."
    ),
    "not-its-address": (
        "No probe reached the receiver, {host}: the sender knows it as {address}, an address that"
        " it does not have. If it is behind NAT, have UDP port {port} forwarded to it, or test in"
        " the other direction. Otherwise check its interfaces."
    ),
    "network-said": " (the network said: {error})",
    "probe-answers-lost": (
        "Probes of {size} bytes reached {host}, but their answers were lost, so nothing was"
        " streamed. Check the return path."
    ),
    "mtu": (
        "Packets of {size} bytes need an MTU of {mtu}, and do not pass {how}.{largest} {advice} or"
        " use smaller packets."
    ),
    "any-more": "any more",
    "unfragmented": "unfragmented",
    "largest-size": " The largest that passes is {size} bytes, an MTU of {mtu}.",
    "advice-host-mtu": "Raise the MTU of {interface} on the {role}, which is {mtu},",
    "advice-path-mtu": "Have the MTU raised along the path,",
}
