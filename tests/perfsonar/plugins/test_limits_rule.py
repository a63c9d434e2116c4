"""The shipped limits rule, run by jq itself and compared with what the plan would send."""

import json
import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, Phase, given, settings

from support.methods import ROOT
from support.specs import raw_spec, valid_specs
from udpmon.model import plan
from udpmon.model.load import load
from udpmon.safety.policy import UNTRUSTED_CAPS

pytestmark = pytest.mark.skipif(not shutil.which("jq"), reason="jq is not installed")

RULE = json.loads((ROOT / "pscheduler-tool-udpmon" / "limits-rule.json").read_text())

ALLOWED = [
    "",
    "-t 1m --ip-version 6 --reverse",
    "--mode VDIF_8000-32-2-2",
    "--mode vdifl_8000-64/5-2-2 -P 3",
    "--mode Mark5B-32-2-2",
    "--spacing 232.32",
    "--count 258000",
    "-b 25M --bidirectional",
    "--burst-size 100 --count 1000",
    "--measurement latency",
    "--measurement ramp -b 40M --overload",
    "--measurement ramp --reservation-capacity 50M",
    "--measurement sweep -b 40M",
    "--measurement sweep --spacings 1000,300",
]
REFUSED = {
    "-b 51M": "Mbit/s",
    "--mode VDIF_8000-64-2-2": "Mbit/s",
    "--mode VDIF_16-32-1-2": "Mbit/s",
    "--mode Mark5B-64-4-2": "Mbit/s",
    "--spacing 200": "Mbit/s",
    "--spacing 240 --packet-size 8972": "Mbit/s",
    "--packet-size 64": "Mbit/s",
    "-P 2": "Mbit/s",
    "--bidirectional": "Mbit/s",
    "-b 20M --other-sources a,b": "Mbit/s",
    "--measurement ramp": "Mbit/s",
    "--measurement ramp -b 50M --overload": "Mbit/s",
    "--measurement ramp --reservation-capacity 1G": "Mbit/s",
    "--measurement ramp -b 1M --overload --reservation-capacity 1G": "Mbit/s",
    "--measurement sweep": "Mbit/s",
    "--measurement sweep --spacings 1000,10": "Mbit/s",
    "--measurement sweep -b 50M --packet-sizes 64,1452": "Mbit/s",
    "--measurement latency -b 1G": "Mbit/s",
    "-t 61s": "60 s",
    "--count 259000": "60 s",
    "--count 1000 --burst-size 1": "60 s",
    "-b 1M -P 5": "4 flows",
    "--data-port 2630": "port",
}


def judge(specs, test_type="udpmon"):
    done = subprocess.run(
        ["jq", "-c", "\n".join(RULE["data"]["script"])],
        input="".join(json.dumps({"test": {"type": test_type, "spec": spec}}) for spec in specs),
        capture_output=True,
        text=True,
        check=True,
    )
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert len(answers) == len(specs), done.stderr
    return answers


def test_the_default_stream_and_less_are_for_everybody():
    assert dict(zip(ALLOWED, judge(list(map(raw_spec, ALLOWED))))) == dict.fromkeys(ALLOWED, True)


def test_anything_more_is_refused_with_the_reason():
    for (options, reason), found in zip(REFUSED.items(), judge(list(map(raw_spec, REFUSED)))):
        assert reason in str(found), options


def test_strings_are_read_and_what_cannot_be_read_is_refused():
    allowed = [{"bandwidth": "50M", "duration": "1m"}, {"bandwidth": "0.04G", "duration": "PT1M"}]
    assert judge(allowed) == [True, True]
    refused = [{"bandwidth": text} for text in ("48Mi", "1e12", "1 Gbit/s", " 1G")]
    refused += [{"duration": text} for text in ("P1M", "PT1H", "2h", "P1DT1S", "PT1M1S")]
    refused += [{"measurement": "ramp", "reservation": {"capacity": text}} for text in ("", " ")]
    assert True not in judge([*refused, {"mode": "new"}, {"schema": 2}])


def test_other_tests_are_left_alone():
    assert judge([{"bandwidth": 10**11, "mode": 5}], "throughput") == [True]


@pytest.mark.slow
def test_whatever_the_rule_allows_is_within_the_policy_for_strangers():
    specs = []

    @settings(
        max_examples=400,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(valid_specs)
    def collect(raw):
        specs.append(raw)

    collect()
    allowed = [raw for raw, found in zip(specs, judge(specs)) if found is True]
    assert len(allowed) > 20
    for raw in allowed:
        planned = plan.build(load(raw), 6)
        for participant in range(len(planned.hosts)):
            assert UNTRUSTED_CAPS.excesses(planned.demand(participant)) == [], raw
