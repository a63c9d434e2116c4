"""Sentences for what an archive shows of a path's past, in `udpmon why` and on the web site."""

TEMPLATES = {
    # The course of a series.
    "is-failing": "Failing",
    "was-failing": "When it was last judged, it had been failing",
    "failing-since": "{tense} since {failed:time}. It began between the runs of {began:between}.",
    "never-passed": (
        "{tense} since {failed:time} or earlier. No pass is on record before that, so there is"
        " nothing to compare with."
    ),
    "failures": "{runs:,} runs have failed and none has passed, up to {latest:time}.",
    "warnings-among-failures": "Runs among those that only warned: {runs:,}.",
    "runs-between": (
        "Runs between the last pass and the first failure that neither passed nor failed: {runs:,}."
    ),
    "only-warned": "The runs before it warned, so the last of them stands in for a pass.",
    "failed-before": (
        "It also failed {failures} of the {runs} conclusive runs before that, first at {first:time}"
        " and last at {last:time}. The fault may come and go, and be older."
    ),
    "last-judged": "The verdict was {state} at {start:time}.",
    "failed-lately": (
        "It failed {failures} of its last {runs} conclusive runs, first at {first:time} and last at"
        " {last:time}."
    ),
    "never-judged": "No run says anything about the path, of {runs:,} up to {latest:time}.",
    "unjudged-since": (
        "Its present state is unknown. Later runs that say nothing about the path: {runs:,}, up to"
        " {latest:time}."
    ),
    "stale": "That verdict is {age:duration} old, so it is stale.",
    # What differs between the last pass and the first failure.
    "route-detour": "between {after} and {before}, it went by {was}; then by {now}",
    "rerouted": (
        "The route changed: {detour}. Of the traced runs, 0 of {passes} recent passes went the new"
        " way, and {took:,} of {failures:,} failures."
    ),
    "rerouted-back": (
        "The route back, which the data does not take, changed: {detour}. Of the traced runs, 0 of"
        " {passes} recent passes went the new way."
    ),
    "trace-stops": "Nothing answered the trace beyond {after}. Every recent pass got further.",
    "round-trip-changed": "The round trip went from {was:duration} to {now:duration}.",
    "path-mtu-fell": (
        "The path's MTU fell: it carried UDP payloads of {was:,} bytes, and then at most {now:,}."
    ),
    "header-changed": "Packets arrived with {field} {was}, and then with {now}.",
    "host-changed": "The {end}'s {key} went from {was} to {now}.",
    "spec-changed": "The test itself changed: {key} went from {was} to {now}.",
    "route-same": "The route is the same.",
    "route-alike": "The route is the same where it can be compared. Hops that were silent: {hops}.",
    "route-varies": (
        "The route differs from the last pass's, but recent passes crossed the same routers."
        " Equal-cost routes look like that, so it is no evidence."
    ),
    "route-perhaps-equal-cost": (
        "The passes also varied at those hops, so the new way may be one more equal-cost route."
    ),
    "route-few-runs": "So few runs cannot tell a reroute from a choice among equal-cost routes.",
    "route-untraced": "The routes cannot be compared: the {runs} runs were not traced.",
    "route-of-others": (
        "Not every run was traced. The routes compared are of {passed:time} and {failed:time}."
    ),
    # What the rest of the mesh shows.
    "place-host": "the {end} {host}",
    "place-router": "the router {address} or the link into it",
    "place-from-router": "the stretch from the link into {after} as far as {before}",
    "place-link": "the link from {after} to {before}",
    "place-stretch": "the stretch from {after} to {before}",
    "place-with-router": "{of} (with the router {at})",
    "place-with-routers": "{of} (with the routers {at})",
    "place-list": "{first}, {rest}",
    "place-and": "{first} and {rest}",
    "mesh-shares": (
        "{failing:,} failing paths share {place}. Of the paths that passed with as much traffic at"
        " the time ({passing:,}), none was seen there."
    ),
    "mesh-shares-unchecked": (
        "{failing:,} failing paths share {place}. No path passed with as much traffic at the time,"
        " so nothing can be ruled out."
    ),
    "mesh-leaves": (
        "Paths that passed at the time crossed all of this one but {place}. No other path's failure"
        " points there."
    ),
    "mesh-also-leaves": "A fault of this path's own is not ruled out at {place}.",
    "mesh-clears-all": (
        "Every part of this path also carried one that passed at the time. Look for a fault that"
        " follows the addresses or ports, such as a filter or one link of a bundle."
    ),
    "mesh-says-nothing": (
        "The other paths say nothing: none that was comparable crossed this one at the time."
    ),
    "mesh-may-cross": (
        "Passing paths that may cross it unseen, since hops were silent or not traced: {paths:,}."
    ),
    "mesh-stretch-untraced": "That stretch was not traced, so passing paths may cross part of it.",
    "mesh-private-addresses": "Private addresses that look alike may be different sites' routers.",
    "mesh-silent-hops": "Silent hops here, at which routes that look alike may differ: {hops}.",
    "mesh-one-route": "The failing runs took several routes. This is about that of {start:time}.",
    "mesh-one-flow": "One flow was traced. The others may take other equal-cost routes.",
    "mesh-fault-may-come-and-go": (
        "The fault is not known to be steady, so other paths may have passed while it was absent."
    ),
}
