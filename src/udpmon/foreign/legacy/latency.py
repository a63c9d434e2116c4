"""The result of a latency test."""

from __future__ import annotations

from typing import Sequence

from udpmon.base.jsonio import Json
from udpmon.foreign.legacy import figures, histograms, location
from udpmon.foreign.legacy.legs import Ends
from udpmon.foreign.legacy.plan import Plan
from udpmon.foreign.legacy.verdict import Finding, percent


def line_through(points: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """The least-squares slope and intercept."""
    mean_x = sum(x for x, _ in points) / len(points)
    mean_y = sum(y for _, y in points) / len(points)
    spread = sum((x - mean_x) ** 2 for x, _ in points)
    slope = sum((x - mean_x) * (y - mean_y) for x, y in points) / spread
    return slope, mean_y - slope * mean_x


def steps_of(ends: Ends) -> list[Json]:
    return [step for step in ends.send.get("steps", ()) if step.get("sent")]


def _row(step: Json) -> Json:
    row = {"packet-size": step["size"], "sent": step["sent"], "received": step["received"]}
    bins = histograms.joined([step["round-trips"]])
    if bins:
        row["min-us"] = step["min-ns"] / 1000
        row["median-us"] = histograms.percentile(bins, 500) / 1000
        row["p99-us"] = histograms.percentile(bins, 990) / 1000
        row["max-us"] = bins[-1][0] / 1000
        row["histogram"] = histograms.logarithmic(bins, 16, 1000)
    return row


def result(ends: Ends, plan: Plan) -> tuple[Json, list[Finding]]:
    steps = steps_of(ends)
    rows = list(map(_row, steps))
    answered = [row for row in rows if row["received"]]
    latency: Json = {"json": rows}
    if answered:
        latency.update({key: answered[0][key] for key in ("min-us", "median-us", "p99-us")})
    if len(answered) > 1:
        slope, intercept = line_through([(row["packet-size"], row["min-us"]) for row in answered])
        latency.update({"slope-ns-per-byte": slope * 1000, "intercept-us": intercept})
    sent, received, refused = (
        sum(s[key] for s in steps) for key in ("sent", "received", "refused")
    )
    packets = figures.packet_counts(sent, received)
    where = location.locate(packets["lost"], refused, 0)
    found = {"packets": packets, "loss-location": where._asdict(), "latency": latency}
    return found, [_finding(found, plan)]


def _finding(found: Json, plan: Plan) -> Finding:
    packets, latency, where = found["packets"], found["latency"], found["loss-location"]
    unanswered = (
        f"{packets['lost']:,} of {packets['sent']:,} requests ({percent(packets['loss'])})"
        " got no response."
    )
    for state, limit in (("fail", plan.spec.loss_fail), ("warn", plan.spec.loss_warn)):
        if where["path"] > limit * packets["sent"]:
            return Finding(state, f"{unanswered} Run a stream each way to see which loses them.")
    if packets["loss"] > plan.spec.loss_warn or "min-us" not in latency:
        return Finding(
            "inconclusive", f"{unanswered} The sender's kernel refused {where['sender']:,}."
        )
    return Finding(
        "pass",
        f"The round trip is {latency['min-us'] / 1000:.3f} ms at best and"
        f" {latency['median-us'] / 1000:.3f} ms as a rule. This does not test any rate.",
    )
