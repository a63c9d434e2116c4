"""add-limits-rule, with a stand-in for pScheduler's validator."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support.fakehost import FakeHost, named
from udpmon.doctor import limits
from udpmon.safety.policy import Policy

ROOT = Path(__file__).parents[2]
OWN = {"require": "all", "limits": ["own"]}
WITH_RULE = [OWN, {"require": "all", "limits": ["udpmon-default-stream"]}]
SITE = {
    "identifiers": [{"name": "everybody", "type": "always", "data": {}}],
    "classifiers": [{"name": "default", "identifiers": ["everybody"]}],
    "limits": [{"name": "own", "type": "pass-fail", "data": {"pass": True}}],
    "applications": [
        {"classifier": "hostiles", "apply": [OWN], "stop-on-failure": True},
        {"classifier": "default", "apply": [OWN]},
    ],
}


@pytest.fixture
def host(tmp_path):
    if not shutil.which("jq"):
        pytest.skip("jq is not installed")
    host = FakeHost(tmp_path).become_node()
    for file in ("packaging/files/add-limits-rule.jq", "pscheduler-tool-udpmon/limits-rule.json"):
        host.write(f"/usr/share/udpmon/{Path(file).name}", (ROOT / file).read_text())
    host.write("/bin/pscheduler", "#!/bin/sh\n! grep -q not-a-network ${3:-$2}", 0o755)
    return host


def run_on(host, command):
    variables = {
        "PATH": f"{host.path('/bin')}:{os.environ['PATH']}",
        "UDPMON_LIMITS": host.path(limits.LIMITS),
        "UDPMON_SHARE": host.path("/usr/share/udpmon"),
    }
    return subprocess.run(
        command, env=variables, cwd=host.path("/"), capture_output=True, text=True, timeout=30
    )


def add(host, *known):
    return run_on(host, [ROOT / "packaging/files/add-limits-rule", *known])


@pytest.mark.parametrize("before", [None, SITE])
def test_it_mends_what_the_doctor_found(host, before):
    if before:
        host.write(limits.LIMITS, json.dumps(before))
    trusting = Policy(names=("correlator.example.net",))
    assert named(limits.check(host, trusting), "limits").state == "warn"
    assert add(host).returncode == 0
    assert named(limits.check(host, trusting), "limits").state == "ok"


def test_known_requesters_add_up_and_keep_every_other_limit(host):
    original = host.write(limits.LIMITS, json.dumps(SITE), 0o640).read_text()
    for known in (["192.0.2.0/24"], [], ["2001:db8::1", "192.0.2.0/24"]):
        assert add(host, *known).returncode == 0
    after = json.loads(host.text(limits.LIMITS))
    assert [(each["classifier"], each["apply"]) for each in after["applications"]] == [
        ("hostiles", [OWN]),
        ("udpmon-known", [OWN]),
        ("default", WITH_RULE),
    ]
    assert after["identifiers"][1]["data"] == {"cidrs": ["192.0.2.0/24", "2001:db8::1"]}
    assert [len(after[key]) for key in ("identifiers", "classifiers", "limits")] == [2, 2, 2]
    assert host.path(limits.LIMITS).stat().st_mode & 0o777 == 0o640
    assert host.path(f"{limits.LIMITS}.old.~1~").read_text() == original


@pytest.mark.parametrize(
    ("text", "known"),
    [
        ("{", "192.0.2.1"),
        (json.dumps(SITE), "not-a-network"),
        (json.dumps({**SITE, "applications": SITE["applications"][:1]}), "192.0.2.1"),
        (
            json.dumps({**SITE, "identifiers": [{"name": "everybody", "type": "localif"}]}),
            "192.0.2.1",
        ),
    ],
)
def test_when_in_doubt_it_changes_nothing(host, text, known):
    host.write(limits.LIMITS, text)
    done = add(host, known)
    assert done.returncode == 1
    assert "is unchanged" in done.stderr
    assert host.text(limits.LIMITS) == text


@pytest.mark.parametrize("before", [None, SITE])
def test_the_manuals_recipe_for_a_mesh_works_as_written(host, before):
    if before:
        host.write(limits.LIMITS, json.dumps(before))
    for_the_mesh = (ROOT / "mesh-configs/pair/hosts/jive/limits.json").read_text()
    host.write("/limits.json", for_the_mesh)
    blocks = re.findall(r"(?m)(?:^    .*\n)+", (ROOT / "docs/guide/mesh.md").read_text())
    (recipe,) = (block for block in blocks if "limits.json" in block)
    recipe = recipe.replace(limits.LIMITS, str(host.path(limits.LIMITS)))
    recipe = recipe.replace("/usr/libexec/udpmon", str(ROOT / "packaging/files"))
    for _ in range(2):
        done = run_on(host, ["sh", "-ec", recipe])
        assert done.returncode == 0, done.stderr
    applications = json.loads(host.text(limits.LIMITS))["applications"]
    assert applications[1:-1] == json.loads(for_the_mesh)["applications"]
    assert applications[-1]["apply"][-1] == WITH_RULE[-1]
