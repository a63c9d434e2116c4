"""Sentences for `udpmon watch`. Most follow the name of a station."""

TEMPLATES = {
    "of-station": "{station}: {finding}",
    "arrived": "{what} arrived for {seconds:duration}, with {lost:none} of {sent:,} packets lost.",
    "its-stream": "Its stream",
    "the-stream-here": "The stream",
    "not-scheduled": "It has no scan at this time, and sent nothing.",
    "nothing-yet": "Nothing has come.",
    # Silence.
    "station-missing": (
        "Nothing has come, in {seconds:duration} of its scans.{doubt:next} Ask the station whether"
        " it is sending, and to which address and port; then check the circuit."
    ),
    "perhaps-nameless": (
        "The stream from {address} names no station and may be this one: give --stations."
    ),
    "station-dark": "Nothing has come since {since:moment}. {why}",
    "though-scheduled": "The schedule has it sending: ask the station, then check the circuit.",
    "finished-or-failed": (
        "Either it stopped sending or the path failed; --schedule tells which should be the case."
    ),
    "station-was-dark": (
        "Nothing came for {seconds:duration} from {start:moment}{often}. Ask the station and the"
        " network's operators what happened then."
    ),
    "longest-silence": ", the longest of at least {times} silences",
    "unseen": "What came in {seconds:duration} is unknown, because {why}.",
    "recorder-silent": "jive5ab did not answer",
    "capture-blind": "the capture fell behind or lost its interface",
    # Modes.
    "wrong-mode": (
        "It sent {sent} for {seconds:duration}, not {mode}. Check the station's mode, and that all"
        " of its threads come here."
    ),
    "doubtful-mode": "It sent {sent}, not {mode}. Check the station's channels, bits and frames.",
    "the-mode-expected": "the mode expected",
    "mode-changed": (
        "Its mode changed, among {modes}. Unless that was planned, check that all of its threads"
        " come here."
    ),
    # Loss.
    "capture-missed": (
        "Up to {packets:,} packets ({share:percent}) were missed by the capture itself, and may"
        " well have reached the recorder. Give the capture a larger buffer, or an idle CPU."
    ),
    "recorder-loss": (
        "jive5ab lacks {lost:,} of {sent:,} packets ({share:percent}; the limit is"
        " {limit:percent}). It cannot tell the path's loss from its own socket's: --interface can."
    ),
    "recorder-sees-no-loss": (
        "jive5ab received {packets:,} packets, but counts no loss with this net_protocol. Use"
        " --interface, which numbers the frames by their times."
    ),
    "numbers-jumped": (
        "Loss among {packets:,} packets is unknown: the sender's numbers began again or jumped,"
        " which jive5ab does not notice with udpsnor. Its next recording counts afresh."
    ),
    "recorder-sees-no-order": (
        "jive5ab counts no reordering with udpsnor, so there may have been some."
    ),
    "counters-reset": (
        "jive5ab began its counts afresh {often}. What came just before, and what was lost"
        " meanwhile, is unknown."
    ),
    # The capture.
    "no-stream-seen": "No stream went to UDP port {port} in {seconds:duration}. {hint}",
    "check-the-tap": "Check --data-port and where the packets are captured, then the senders.",
    "other-port": "Frames that went to port {port} were not counted; add it to --data-port.",
    "capture-damaged": "The capture cannot be read beyond byte {offset:,}. The counts end there.",
    "capture-cut-off": (
        "The capture is cut off in the middle of a record. The counts are of the {packets:,}"
        " packets before it."
    ),
    "headers-cut": (
        "{packets:,} packets were cut off before the end of their headers, and could not be"
        " counted. Capture with -s 160."
    ),
    "crowded-out": (
        "{packets:,} packets were not counted, because too many streams came at once. Choose among"
        " them with --data-port, --listen or --source."
    ),
    "file-hides-drops": (
        "This file does not say that its capture missed any packet. If the program that made it"
        " reported drops, that many of the lost packets are not the path's."
    ),
    "joined-unread": (
        "Offload joined up to {packets} frames in one packet, and only the first one's header was"
        " captured. All are counted, but reordering and invalid frames among the rest are not seen,"
        " and duplicates are offset against loss."
    ),
    "capture-clock-stepped": "The capturing host's clock was stepped, so some dates may be off.",
    "first-streams-only": (
        "The tables have only the first {kept:,} of {streams:,} streams, and there are no figures"
        " of timing. The counts are of them all."
    ),
    # Recorders.
    "no-recorder": (
        "No jive5ab answered at {host} port {port}: {why}. Check that it runs, its control port and"
        " the firewall."
    ),
    "recorder-idle": (
        "The jive5ab at {recorder} counted no packet in {seconds:duration}. Check that it is"
        " receiving, in its default runtime."
    ),
    "counted-before": (
        "The jive5ab at {recorder} had already counted {packets:,} packets and {lost:,} lost, which"
        " are left out."
    ),
    "recorders-own-counts": (
        "The counts are jive5ab's: all its senders together, with duplicates offset against loss."
        " The mode is the one that it was set to, and times are good to half a second."
    ),
    # The schedule.
    "no-scan-watched": "No scan of {experiment} was watched: they lie between {times:between}.",
    "scans-unwatched": (
        "{unwatched:,} of the stations' {scans:,} scans lie outside the time that was watched, and"
        " are not in the account."
    ),
    "not-in-schedule": "{station} is not in the schedule.",
    "watch-failed": "{why}",
}
