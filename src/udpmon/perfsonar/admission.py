"""Applying the site policy when a task is posted, so that a refusal comes at once.

``can-run`` is not told which participant it is, and has only the spec's word for the peers.
So it refuses only what this host would refuse in any part that it could be playing. The
run applies the policy again, to the addresses that the stream really uses.
"""

from __future__ import annotations

import socket
from typing import Mapping, Sequence

from udpmon.base.hosts import Address, resolve
from udpmon.model.plan import Plan, build
from udpmon.model.spec import Spec
from udpmon.run.addresses import is_local
from udpmon.safety.policy import LOOKUP_SECONDS, Policy


def refusals(spec: Spec, policy: Policy) -> list[str]:
    plan = build(spec)
    found = resolve(filter(None, plan.hosts), LOOKUP_SECONDS)
    addresses = {
        number: [
            each for each in found.get(host or "", ()) if spec.ip_version in (None, each.version)
        ]
        for number, host in enumerate(plan.hosts)
    }
    local = [number for number, own in addresses.items() if any(map(is_local, map(str, own)))]
    parts = [0] if spec.single_ended else local or list(addresses)
    policy = policy.resolved()
    answers = [_refusals_as(part, spec, plan, addresses, policy) for part in parts]
    return answers[0] if all(answers) else []


def _refusals_as(
    part: int, spec: Spec, plan: Plan, addresses: Mapping[int, Sequence[Address]], policy: Policy
) -> list[str]:
    ends = [{path.sender, path.receiver} for path in plan.paths]
    reasons = []
    for peer in sorted({end for pair in ends if part in pair for end in pair} - {part}):
        answers = [
            policy.refusal(str(address), build(spec, address.version).demand(part))
            for address in addresses[peer]
        ] or [policy.refusal(None, plan.demand(part))]
        if all(answers):
            reasons.append(f"{socket.gethostname()}: {answers[0]}")
    return reasons
