"""A host on release 07008f4 and a host on today's code test each other, with either one leading."""

import contextlib
import csv
import json
import subprocess
import time
import uuid
from datetime import datetime, timezone

import pytest

import lab
from lab.topology import RANGES
from support import live
from support.release import Version, stored
from support.rounds import secrets_file
from udpmon.demo.relay import Relay

PORT = 14233
# Without bursts, every loss is the relay's, even on a busy machine.
SMALL = ["--packet-size", "200", "--spacing", "1000", "--no-offload"]
SHORT = [*SMALL, "--count", "300"]
DROPPED = {7, *range(100, 120), 299}


def drop_the_chosen(number, packet):
    return [] if number in DROPPED else [(0, packet)]


def counts(result):
    return [result["packets"][key] for key in ("sent", "received", "lost")]


def assert_the_planted_loss(result):
    assert counts(result) == [300, 300 - len(DROPPED), len(DROPPED)]
    assert result["loss-location"]["path"] == len(DROPPED)
    assert result["verdict"]["state"] == "fail"


class Hosts:
    """`udpmon run` of one version, and `udpmon serve` of the other."""

    def __init__(self, stack, versions):
        self.stack, (self.lead, self.other) = stack, versions
        self.source, self.dest = live.loopback_address(), self.serve(self.other)

    def serve(self, version):
        address = live.loopback_address()
        self.stack.enter_context(live.serving(address, version.env))
        return address

    def plant_loss(self):
        front = live.loopback_address()
        self.stack.enter_context(Relay(front, self.dest, PORT, PORT, rule=drop_the_chosen))
        self.dest = front

    def start(self, *options):
        ends = ["--source", self.source, "--dest", self.dest]
        return self.stack.enter_context(live.running(self.lead.env, *ends, *options))

    def run(self, *options):
        result = live.result_of(self.start(*options))
        assert result["succeeded"] and not result.get("partial"), live.reasons(result)
        return result


@pytest.fixture
def hosts(versions):
    with contextlib.ExitStack() as stack:
        yield Hosts(stack, versions)


def test_each_version_runs_its_own_code(versions):
    for version in versions:
        where = [live.UDPMON[0], "-c", "import udpmon; print(udpmon.__file__)"]
        found = subprocess.check_output(where, env=version.env, text=True, timeout=30)
        assert found.strip() == str(version.root / "src/udpmon/__init__.py")


@pytest.mark.slow
def test_planted_loss_is_counted_logged_and_fails(hosts, tmp_path):
    hosts.plant_loss()
    logs = {"--packet-times": tmp_path / "times.csv", "--lost-packets": tmp_path / "lost.csv"}
    assert_the_planted_loss(hosts.run(*SHORT, *(word for pair in logs.items() for word in pair)))
    for option, columns in stored("inventory.json")["packet-logs"].items():
        assert logs[option].read_text().startswith(columns)
    times, lost = (list(csv.DictReader(path.read_text().splitlines())) for path in logs.values())
    assert [int(row["sequence"]) for row in times] == sorted(set(range(300)) - DROPPED)
    runs = [(int(row["first_sequence"]), int(row["packets"])) for row in lost]
    assert runs == [(7, 1), (100, 20), (299, 1)]


@pytest.mark.slow
def test_a_mode_with_every_extra_figure(hosts):
    extras = ["--check-payload", "--one-way-delay", "--host-counters"]
    result = hosts.run("--mode", "VDIF_8000-8-1-2", "--count", 50, *extras)
    assert (counts(result), result["packets"]["corrupted"]) == ([50, 50, 0], 0)
    assert result["one-way-delay"]["min-ms"] - result["one-way-delay"]["uncertainty-ms"] < 1
    assert result["hosts"]["receiver"]["counters"]["json"]["UdpInDatagrams"] >= 50


@pytest.mark.slow
def test_reverse(hosts):
    result = hosts.run(*SHORT, "--reverse")
    assert (result["sender"], counts(result)) == (hosts.dest, [300, 300, 0])


@pytest.mark.slow
def test_both_directions_at_once(hosts):
    paths = hosts.run(*SHORT, "--bidirectional", "--parallel", 2)["paths"]["json"]
    assert [(path["sender"], counts(path)) for path in paths] == [
        (sender, [600, 600, 0]) for sender in (hosts.source, hosts.dest)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("direction", [[], ["--reverse"]], ids=["forward", "reverse"])
def test_stations_of_both_versions(hosts, direction):
    stations = [hosts.serve(version) for version in (hosts.lead, hosts.other)]
    paths = hosts.run(*SHORT, "--other-sources", ",".join(stations), *direction)["paths"]["json"]
    assert [path["sender"] for path in paths[1:]] == stations
    assert [counts(path) for path in paths] == [[300, 300, 0]] * 3


@pytest.mark.slow
def test_a_sweep(hosts):
    points = ["--packet-sizes", "200,1000", "--spacings", "4000,2000"]
    steps = hosts.run("--measurement", "sweep", *points, "--duration", "3s")["steps"]["json"]
    assert [step["offered"]["packet-size"] for step in steps] == [200, 200, 1000, 1000]
    assert all(step["packets"]["received"] == step["packets"]["sent"] > 0 for step in steps)


@pytest.mark.slow
def test_a_ramp(hosts):
    ramp = ["--measurement", "ramp", "--bandwidth", "2M", "--packet-size", 200, "--no-offload"]
    steps = hosts.run(*ramp, "--duration", "6s", "--loss-warn", 0.05, "--loss-fail", 0.1)["steps"]
    rates = [step["offered"]["throughput"] for step in steps["json"]]
    assert len(rates) > 1 and max(rates) <= 2.001e6
    assert all(step["packets"]["received"] == step["packets"]["sent"] > 0 for step in steps["json"])


@pytest.mark.slow
def test_latency(hosts):
    result = hosts.run("--measurement", "latency", "--duration", "2s", "--packet-sizes", "64,1000")
    assert [row["packet-size"] for row in result["latency"]["json"]] == [64, 1000]
    assert result["packets"]["received"] == result["packets"]["sent"] > 0


@pytest.mark.slow
def test_snapshots_hold_the_far_ends_counts(hosts, tmp_path):
    output = tmp_path / "soak.json"
    client = hosts.start(*SMALL, "--duration", "60s", "--output", output)

    def received():
        return output.exists() and json.loads(output.read_text()).get("packets", {}).get("received")

    live.wait_for(received)
    assert json.loads(output.read_text())["partial"]
    client.terminate()
    result = live.result_of(client)
    assert result["packets"]["received"] == result["packets"]["sent"] > 0


@pytest.mark.root
@pytest.mark.slow
def test_for_a_third_host_the_release_receives_and_is_too_old_to_send(
    released_tree, today, tmp_path
):
    released = Version(released_tree, tmp_path / "released")
    with lab.network(0, stations=2) as network, contextlib.ExitStack() as stack:
        new, old, office = network.hosts
        for host, version in ((new, today), (old, released)):
            serving = live.serving("::", version.env, "--allow", RANGES, prefix=host.prefix)
            stack.enter_context(serving)

        def run(source, dest):
            ends = ["--source", source.address, "--dest", dest.address]
            return live.run(today.env, *ends, *SHORT, prefix=office.prefix)

        assert counts(run(new, old)) == [300, 300, 0]
        assert f"{old.address}, failed. It runs udpmon 1.0.0" in run(old, new)["error"]


def scheduled_run(versions, options, far_view=None):
    """The result of a task, through the calls that pScheduler makes on each of two nodes.

    `far_view` holds the addresses that the second node sees from behind a relay.
    """
    lead = versions[0]
    test = {"type": "udpmon", "spec": lead.method("test", "cli-to-spec", options)}
    slots, shares = [], []
    for number, node in enumerate(versions):
        assert node.method("tool", "can-run", test) == {"can-run": True}
        slots.append(node.method("tool", "duration", test)["duration"])
        shares.append(
            node.method("tool", "participant-data", {"participant": number, "test": test})
        )
    assert slots[0] == slots[1]
    start = datetime.fromtimestamp(int(time.time()) + 3, timezone.utc).isoformat()
    request = {"schema": 1, "task-uuid": str(uuid.uuid4()), "test": test}
    request.update({"schedule": {"start": start, "duration": slots[0]}, "participant-data": shares})
    with contextlib.ExitStack() as stack:
        runs = []
        for number, node in enumerate(versions):
            run = live.process(node.method_path("tool", "run"), node.env, stdin=subprocess.PIPE)
            runs.append(stack.enter_context(run))
            own = {**request, "participant": number}
            if number and far_view:
                own["test"] = {**test, "spec": {**test["spec"], **far_view}}
            runs[-1].stdin.write(json.dumps(own).encode())
            runs[-1].stdin.close()
        results = [json.loads(run.stdout.read()) for run in runs]
    result = lead.method("tool", "merged-results", {"test": test, "results": results})
    assert result["succeeded"], result["error"]
    return live.checked(json.dumps(result))


@pytest.fixture
def ends():
    return ["--source", live.loopback_address(), "--dest", live.loopback_address()]


@pytest.mark.slow
def test_a_task_counts_planted_loss_and_fails(versions, ends):
    front, behind = ends[-1], live.loopback_address()
    options = [*ends, *SHORT, "--data-port", str(PORT)]
    with Relay(front, behind, PORT, PORT, rule=drop_the_chosen):
        assert_the_planted_loss(scheduled_run(versions, options, {"source": front, "dest": behind}))


@pytest.mark.slow
def test_a_task_in_both_directions(versions, ends):
    paths = scheduled_run(versions, [*ends, *SHORT, "--bidirectional"])["paths"]["json"]
    assert [counts(path) for path in paths] == [[300, 300, 0]] * 2


@pytest.mark.slow
@pytest.mark.parametrize("measurement", ["sweep", "ramp", "latency"])
def test_a_task_of_steps(versions, ends, measurement):
    size = "--packet-size" if measurement == "ramp" else "--packet-sizes"
    options = ["--measurement", measurement, size, "200", "--bandwidth", "2M", "--duration", "4s"]
    result = scheduled_run(versions, [*ends, *options])
    for part in [result] if measurement == "latency" else result["steps"]["json"]:
        assert part["packets"]["received"] == part["packets"]["sent"] > 0


@pytest.mark.slow
def test_a_host_with_a_secret_still_tests_the_release_but_does_not_serve_it(
    released_tree, today, tmp_path
):
    released = Version(released_tree, tmp_path / "released")
    env = {**today.env, "UDPMON_SECRETS": secrets_file(tmp_path, ["a1" * 32])}
    old, new = live.loopback_address(), live.loopback_address()
    with live.serving(old, released.env), live.serving(new, env, "--require-secret"):
        assert counts(live.run(env, "--dest", old, *SHORT)) == [300, 300, 0]
        assert "has its secret" in live.run(released.env, "--dest", new, *SHORT)["error"]
        secrets_file(tmp_path, ["a1" * 32], servers=[old])
        assert "It asks for no secret" in live.run(env, "--dest", old, *SHORT)["error"]


@pytest.mark.slow
@pytest.mark.parametrize("versions", ["today leads"], indirect=True)
@pytest.mark.parametrize("option", ["--workers=2", "--disk=receiver", "--launch-time=fq"])
def test_the_release_is_too_old_for_the_keys_of_speed(hosts, option):
    assert "too old" in live.result_of(hosts.start(*SHORT, option))["error"]
