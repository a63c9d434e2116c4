"""How well the sender kept its schedule, from its own report."""

from __future__ import annotations

from typing import Sequence

from udpmon.model.observation import SenderStep, Sent
from udpmon.model.result import Pacing

TOLERANCE = 0.001  # of the rate, at the sender and on arrival
# A stall just before the end leaves no time to catch up, yet says nothing of the host's speed.
FORGIVEN_STALL_NS = 20e6
# With a smaller share of packets sent in batches, the gaps still describe the path.
COARSE_SHARE = 0.01


def held_rate(step: SenderStep, sent: Sent) -> bool:
    late = sent.last_sent_ns - sent.last_due_ns - min(sent.longest_stall_ns, FORGIVEN_STALL_NS)
    gave_up = step.status == "ok" and not step.running
    unsent = step.count * len(sent.flows) - sent.packets
    return late <= TOLERANCE * sent.last_sent_ns and not (gave_up and unsent > 0)


def is_coarse(sent: Sent) -> bool:
    return sent.batched > COARSE_SHARE * sent.packets


def own_queue_ns(step: SenderStep, packet_rate: float) -> float:
    """The longest wait in the queues of the sender's own port, if they drained at this rate."""
    backlog = step.ports.backlog_bytes if step.ports else 0
    return 1e9 * backlog / (step.size * packet_rate) if packet_rate else 0.0


def _rate_ratio(sent: Sent) -> float:
    if len(sent.workers) < 2:
        return sent.last_due_ns / sent.last_sent_ns
    began = [each for each in sent.workers if each.last_sent_ns]
    return sum(each.flows * each.last_due_ns / each.last_sent_ns for each in began) / len(
        sent.flows
    )


def of_steps(steps: Sequence[SenderStep]) -> Pacing | None:
    """For steps that ran at one time."""
    pairs = [(step, step.stream) for step in steps if step.stream and step.stream.sends]
    if not pairs:
        return None
    streams = [sent for _, sent in pairs]
    pacing = Pacing(
        held=all(held_rate(*pair) for pair in pairs),
        max_late_us=max(sent.max_late_ns for sent in streams) / 1000,
        end_late_us=max(sent.last_sent_ns - sent.last_due_ns for sent in streams) / 1000,
        longest_stall_us=max(sent.longest_stall_ns for sent in streams) / 1000,
        burst=max(sent.batch for sent in streams),
        burst_share=sum(sent.batched for sent in streams) / sum(sent.packets for sent in streams),
    )
    timed = [(step, sent) for step, sent in pairs if sent.sends > max(len(sent.workers), 1)]
    if timed:
        ratios = [_rate_ratio(sent) for _, sent in timed]
        pacing.rate_ratio = min(ratios)
        pacing.throughput = sum(
            8.0 * step.size * step.packet_rate * len(sent.flows) * ratio
            for (step, sent), ratio in zip(timed, ratios)
        )
        gaps = sum(sent.sends - max(len(sent.workers), 1) for _, sent in timed)
        if not any(sent.launched for sent in streams):  # Otherwise the sender cannot know.
            pacing.on_time = sum(sent.on_time for _, sent in timed) / gaps
    return pacing
