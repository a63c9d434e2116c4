"""Sentences for the segments of a path."""

TEMPLATES = {
    # Of one segment.
    "segment-loses": "It lost {lost:,} of {sent:,} packets, which the hosts cannot explain.",
    "segment-carried": "It lost {lost:none} of {sent:,} packets, and did not show the fault.",
    "segment-cleared": (
        "It lost {lost:none} of {sent:,} packets, where the whole path's loss would have cost about"
        " {expected:,.0f}."
    ),
    "segment-too-short": (
        "It lost {lost:none} of {sent:,} packets, but loss as rare as the whole path's could have"
        " missed so few."
    ),
    "segment-skipped": "It was left out, since an earlier run found a hold or an idle window.",
    # Conclusions.
    "segment-at-fault": "The segment {between} is at fault. {why}",
    "other-segments-cleared": "Every other segment is cleared.",
    "segment-open": "The segment {between} is not cleared. {why}",
    "segment-unmeasured": "The segment {between} could not be measured. {why}",
    "no-segment-at-fault": (
        "The whole path has a fault, and no segment showed it. It may come and go, or lie where the"
        " segments do not pass: inside a switch that a test host hangs from, or on another route."
    ),
    "fault-not-placed": "The whole path has a fault, and these runs cannot say in which segment.",
    "segments-need-longer": (
        "Loss events on the whole path: {events:,}. To clear a segment, run for about"
        " {seconds:duration}."
    ),
    "nothing-to-place": "The whole run showed no fault of the path, so there is none to place.",
    "whole-unmeasured": (
        "The whole path was not measured, so the segments have nothing to be compared with."
    ),
}
