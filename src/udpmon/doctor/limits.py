"""Do pScheduler's limits keep strangers to the default stream, and let that in?"""

from __future__ import annotations

from typing import Any, Iterator

from udpmon.base import jsonio
from udpmon.base.jsonio import Json
from udpmon.doctor.finding import FAIL, OK, UNKNOWN, WARN, Finding
from udpmon.doctor.host import Host
from udpmon.safety.policy import UNTRUSTED_CAPS, Policy

LIMITS = "/etc/pscheduler/limits.conf"
RULE = "udpmon-default-stream"
_SHIPPED_RULE = "/usr/share/udpmon/limits-rule.json"
_ADD_RULE = "sudo /usr/libexec/udpmon/add-limits-rule"


def check(host: Host, policy: Policy | None) -> Iterator[Finding]:
    text = host.text(LIMITS) if host.has(LIMITS) else "{}"
    if text is None:
        yield Finding("limits", UNKNOWN, f"This user cannot read {LIMITS}; try with sudo.")
        return
    try:
        applied = _applied_to_everybody(jsonio.loads(text))
        findings = [*_allow_lists(applied), _rule(host, applied, policy)]
    except (ValueError, TypeError, KeyError, AttributeError):
        fault = f"{LIMITS} is not a valid limits file."
        findings = [Finding("limits", FAIL, fault, "pscheduler validate-limits")]
    yield from findings


def _applied_to_everybody(config: Json) -> list[dict[str, Json]]:
    """For each application that lets in the default classifier, the limits that must pass."""
    by_name = {limit["name"]: limit for limit in config.get("limits", [])}
    return [
        {
            name: by_name[name]
            for group in application["apply"]
            if group["require"] == "all" and not application.get("invert")
            for name in group["limits"]
        }
        for application in config.get("applications", [])
        if application.get("classifier", "default") == "default"
    ]


def _allow_lists(applied: list[dict[str, Json]]) -> Iterator[Finding]:
    barriers = [[name for name in limits if _bars_udpmon(limits[name])] for limits in applied]
    if barriers and all(barriers):
        text = (
            f'The limit "{barriers[0][0]}" refuses the test type udpmon to the default classifier.'
            " Other nodes can lead a test to this one only if another application lets them in."
        )
        yield Finding("limits", WARN, text, f"sudoedit {LIMITS}")


def _bars_udpmon(limit: Json) -> bool:
    if limit.get("type") != "test-type":
        return False
    return ("udpmon" in limit["data"]["types"]) == bool(limit.get("invert"))


def _rule(host: Host, applied: list[dict[str, Json]], policy: Policy | None) -> Finding:
    if applied and all(RULE in limits and not limits[RULE].get("invert") for limits in applied):
        shipped = _shipped_data(host)
        if shipped not in (None, applied[0][RULE].get("data")):
            text = f"The rule {RULE} in {LIMITS} differs from this version's."
            return Finding("limits", WARN, text, _ADD_RULE)
        return Finding("limits", OK, f"The rule {RULE} applies to the default classifier.")
    if policy is not None and not _allows_more(policy):
        text = f"The rule {RULE} is not applied. It is not needed until the policy trusts a peer."
        return Finding("limits", OK, text)
    text = (
        f"The rule {RULE} is not applied to the default classifier, so anybody whom pScheduler"
        " lets in may ask for all that the policy allows. After the command, name the addresses"
        " of the nodes that lead tests to this one."
    )
    return Finding("limits", WARN, text, _ADD_RULE)


def _allows_more(policy: Policy) -> bool:
    caps = policy.untrusted
    raised = caps.wire_rate > UNTRUSTED_CAPS.wire_rate or caps.seconds > UNTRUSTED_CAPS.seconds
    return bool(policy.networks or policy.names or raised)


def _shipped_data(host: Host) -> Any:
    try:
        return jsonio.loads(host.text(_SHIPPED_RULE) or "")["data"]
    except ValueError:
        return None
