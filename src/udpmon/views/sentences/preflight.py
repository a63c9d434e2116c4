"""Sentences for the preflight of an experiment."""

TEMPLATES = {
    # On paper.
    "not-listed": "The station list has no station with the code {code}. Add it.",
    "at-correlator": "It is the correlator's own station, so its data crosses no network.",
    "no-mode": "The schedule gives it no mode that can be sent. 'udpmon schedule' says why.",
    "never-up": "Its reservations and those of {name} are never up at the same time.",
    "scans-unreserved": (
        "No reservation covers {count:,} of its {scans:,} scans, the first being {first}. They lie"
        " between {times:between}."
    ),
    "over-capacity": "{mode} needs {needed:rate} on the wire, but its reservation has {has:rate}.",
    "over-mtu": (
        "{mode} needs an MTU of {needed} bytes, but its reservation has {has}. Reserve a larger"
        " MTU, or use smaller frames."
    ),
    "over-total": (
        "As scheduled, the stations need {needed:rate} on the wire at one time, but {name} has a"
        " capacity of {total:rate}."
    ),
    "fits-on-paper": "{mode} fits on paper, and has not been tested.",
    "together-untested": "They would send {rate:rate} on the wire to {name}. This is untested.",
    "schedule-past": "The schedule is in the past: it ended on {end:time}. The paths are today's.",
    # One station alone.
    "as-the-run-says": "{text}",
    "mode-passed": "{mode}",
    "fallback-passed": "{kept} of {of} channels, {mode}, passed.",
    "fallback-not-passed": "{mode} has not passed either. {why}",
    "no-fallback": "Even one channel needs more than that.",
    "failed-then-clean": (
        "Its stream failed, but a diagnosis then found the path clean. The fault comes and goes:"
        " run a long stream."
    ),
    "only-alone": "That holds for it alone. It does not fit with all the others: see below.",
    # All together.
    "set-passed": "{rate:rate} into {name}, from {count} of {of} stations.",
    "cut-down": "For that, {code} sends {kept} of {of} channels, {mode}.",
    "station-left-out": "For that, {code} is left out.",
    "failed-together": (
        "With all sending, {codes} offered {offered:rate} on the wire, and {arrived:rate} arrived."
        " Each had passed alone, so look for a bottleneck where the paths join."
    ),
    "no-set-fits": "No smaller set passed (sets tried: {sets}).",
    "none-can-go": "No station has passed alone.",
    "too-many": "{count} stations can go, but one run takes at most {most}. This is untested.",
    "preflight-stopped": "{why} What was left is untested.",
}
