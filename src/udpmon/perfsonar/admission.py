"""Applying the site policy when a task is posted, so that a refusal comes at once.

``can-run`` is not told which participant it is, and has only the spec's word for the peers.
So it refuses only what this host would refuse in any part that it could be playing. A host that
the spec does not name is the lead, if the spec leaves the source out. The run applies the policy
again, to the addresses that the stream really uses.
"""

from __future__ import annotations

import socket
from typing import Mapping, Sequence

from udpmon.base.hosts import Address, resolve
from udpmon.model.plan import Plan, build
from udpmon.model.spec import Spec
from udpmon.run.addresses import is_local
from udpmon.safety.policy import LOOKUP_SECONDS, Policy

UNKNOWN_PEER = "the source's address"


def refusals(spec: Spec, policy: Policy) -> list[str]:
    plan = build(spec)
    nodes = [node.host if node else None for node in spec.nodes]
    found = resolve(filter(None, [*plan.hosts, *nodes]), LOOKUP_SECONDS)
    addresses = {
        number: [
            each for each in found.get(host or "", ()) if spec.ip_version in (None, each.version)
        ]
        for number, host in enumerate(plan.hosts)
    }
    local = [
        number
        for number, own in addresses.items()
        if any(is_local(str(each)) for each in [*own, *found.get(nodes[number] or "", ())])
    ]
    leads = spec.single_ended or not (local or spec.source or nodes[0])
    parts = [0] if leads else local or list(addresses)
    # A policy that trusts nobody can judge a peer whose address is not known.
    unknown = None if policy.networks or policy.names else UNKNOWN_PEER
    policy = policy.resolved()
    answers = [_refusals_as(part, plan, addresses, unknown, policy) for part in parts]
    return answers[0] if all(answers) else []


def _refusals_as(
    part: int,
    plan: Plan,
    addresses: Mapping[int, Sequence[Address]],
    unknown: str | None,
    policy: Policy,
) -> list[str]:
    ends = [{path.sender, path.receiver} for path in plan.paths]
    reasons = []
    for peer in sorted({end for pair in ends if part in pair for end in pair} - {part}):
        answers = [
            policy.refusal(str(address), build(plan.spec, address.version).demand(part))
            for address in addresses[peer]
        ] or [policy.refusal(unknown and (plan.hosts[peer] or unknown), plan.demand(part))]
        if all(answers):
            reasons.append(f"{socket.gethostname()}: {answers[0]}")
    return reasons
