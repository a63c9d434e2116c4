"""The faults that a diagnosis has found in its streams so far, and how well each is placed."""

from __future__ import annotations

from typing import NamedTuple, Sequence

from udpmon.analysis import placing
from udpmon.analysis.chance import Count, pooled
from udpmon.analysis.placing import Exposure, Span
from udpmon.analysis.samples import Sample
from udpmon.analysis.symptoms import Symptoms, scattered
from udpmon.model.observation import SenderStep


class Suspect(NamedTuple):
    kind: str  # a Fault's, or "rate" for a policer or a bottleneck
    port: int  # the source port and the packet size that show it
    size: int
    share: float  # of such packets, which it loses
    spans: list[Span]
    probes: int = 0  # sent to each hop so far, to place it

    @property
    def wanted(self) -> int:
        return max(span.wanted for span in self.spans)


def echoes(steps: Sequence[SenderStep]) -> Count:
    """The receiver's answers to pings, and how many were lost on the way back."""
    pings = [step.pings for step in steps if step.pings]
    counts = ((each.echoes, max(each.echoes - each.received, 0)) for each in pings)
    return pooled(Count(sent, lost, lost) for sent, lost in counts)


def _less(count: Count, share: float) -> Count:
    """Without what another fault, of this share, has cost."""
    lost = max(count.lost - round(share * count.sent), 0)
    return Count(count.sent, lost, count.events * lost // max(count.lost, 1))


class _Search:
    def __init__(self, symptoms: Symptoms, steps: Sequence[SenderStep]) -> None:
        self._symptoms = symptoms
        self._back = echoes(steps).most_share
        rows = (row for step in steps for row in step.hops or ())
        self._routers_answer = any(row.address and not row.reached for row in rows)

    def _probed(self, port: int, size: int | None = None) -> list[Sample]:
        return [
            sample
            for sample in self._symptoms.unloaded
            if sample.step.hops and sample.port == port and size in (None, sample.step.size)
        ]

    def _placed(self, kind: str, port: int, size: int, share: float, exposure: Exposure) -> Suspect:
        trusted = placing.generous(self._probed(port, size), self._back)
        spans = placing.by_loss(exposure, trusted, self._back)
        if (
            not exposure.own.lost and self._routers_answer
        ):  # It has not struck yet while probes were out.
            spans = [Span(share=share, wanted=placing.wanted(share, exposure.other))]
        if exposure.overload and spans[-1].wanted:
            spans = [placing.by_delay(exposure.samples, self._probed(port), trusted) or spans[-1]]
        hops = placing.hops_of([sample.step for sample in exposure.samples])
        return Suspect(kind, port, size, share, spans, hops[-1].count.sent if hops else 0)

    def rate(self) -> Suspect:
        symptoms = self._symptoms
        load = symptoms.overloaded[-1]
        samples = symptoms.of_phase("overload")
        calm = scattered(symptoms.calm_beside(load))
        other = calm.most_share * bool(calm.lost) + pooled(each.outages for each in samples).share
        exposure = Exposure(samples, _less(scattered(samples), calm.share), other, overload=True)
        share = 1 - load.sustained_rate / load.trial.wire_rate
        found = self._placed("rate", load.port, symptoms.size, share, exposure)
        return found._replace(spans=found.spans[-1:])

    def scattered(self, kind: str, port: int, size: int, whole: Count, besides: Count) -> Suspect:
        """`whole` is the loss of such packets, and `besides` the part that is another fault's."""
        samples = self._probed(port, size)
        unbroken = [sample for sample in samples if not sample.outages.events]
        if 4 * len(unbroken) >= len(samples):
            samples = unbroken
        other = besides.most_share if besides.lost else 0
        other += pooled(sample.outages for sample in samples).share
        share = whole.share - besides.share
        # Damage cannot be placed: a router answers a damaged probe like any other.
        blame = [each.trial.blame for each in self._symptoms.unloaded]
        if 2 * sum(each.damaged for each in blame) > sum(each.path for each in blame):
            return Suspect(kind, port, size, share, [Span(share=share)])
        exposure = Exposure(samples, _less(scattered(samples), besides.share), other)
        return self._placed(kind, port, size, share, exposure)

    def outages(self, port: int) -> Suspect:
        symptoms = self._symptoms
        samples = self._probed(port, symptoms.size)
        sent, lost, _ = pooled(sample.outages for sample in samples)
        # The probes meet the very outages that the stream does, so there is no doubt of the share.
        others = scattered(samples)
        exposure = Exposure(samples, Count(sent, lost, lost), others.most_share * bool(others.lost))
        found = self._placed("outages", port, symptoms.size, symptoms.outages.share, exposure)
        return found._replace(spans=found.spans[-1:])


def find(symptoms: Symptoms, steps: Sequence[SenderStep]) -> list[Suspect]:
    if not symptoms.loads:
        return []
    search, split, size = _Search(symptoms, steps), symptoms.ports, symptoms.size
    port = split.best if split else symptoms.loads[-1].port
    large = symptoms.large if symptoms.loses else Count()
    found = [search.rate()] if symptoms.overloaded else []
    if split:
        worst = scattered(symptoms.by_port[split.worst])
        found.append(search.scattered("flow", split.worst, size, worst, large))
    if symptoms.outages.events:
        found.append(search.outages(port))
    if symptoms.loses and symptoms.grows_with_size:
        small = symptoms.small if symptoms.strikes_small else Count()
        found.append(search.scattered("bit-errors", port, size, large, small))
        if small.lost:
            small_size = symptoms.small_samples[0].step.size
            found.append(search.scattered("loss", port, small_size, small, Count()))
    elif symptoms.loses:
        found.append(search.scattered("loss", port, size, large, Count()))
    return found
