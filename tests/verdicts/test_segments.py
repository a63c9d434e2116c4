"""A third host starts runs between servers, and compares a path with its segments."""

import contextlib
import json
import re
import signal
import sqlite3
import subprocess

import pytest

import lab
from lab.cases import state
from lab.topology import RANGES
from support import live

pytestmark = pytest.mark.root

FEW = ["--packet-size", 200, "--spacing", 2000, "--count", 200, "--loss-warn", 0.05]
LONG = ["--packet-size", 200, "--spacing", 2000, "--duration", "60s"]
MANY = ["--packet-size", 200, "--spacing", 400, "--count", 5000, "--buffer-size", "2Mi"]


class Hosts:
    """A chain of test hosts, and an office that reaches them and carries no data."""

    def __init__(self, stack, folder, via=0, switched=False, management=False):
        self._stack, self._folder = stack, folder
        self.network = net = stack.enter_context(lab.network(via, 2, management))
        self.near, self.far, self.office = net.hosts
        self.chain = [self.near, *net.routers, self.far]
        self.addresses = [self.near.address, *(link.far[0].address for link in net.links)]
        if switched:
            self._make_one_circuit()

    def _make_one_circuit(self):
        """Turns the routers into switches, so that the path has no hops."""
        for number, node in enumerate(self.chain[1:], 1):
            self.addresses[number] = f"198.51.100.{100 + number}"
            ports = ["eth0"] if node is self.far else ["to-near", "to-far"]
            node.ip(
                "link add switch up type bridge",
                *(f"address flush dev {port}" for port in ports),
                *(f"link set {port} master switch" for port in ports),
                f"address add {self.addresses[number]}/24 dev switch",
            )

    def env(self, node):
        return live.environment(self._folder / node.name)

    def serve(self, *nodes, allow=RANGES):
        return [
            self._stack.enter_context(
                live.serving("::", self.env(node), "--allow", allow, prefix=node.prefix)
            )
            for node in nodes or self.chain
        ]

    def hold(self, node):
        words = [*live.UDPMON, "hold", "--until", "1h"]
        subprocess.run(words, env=self.env(node), check=True, capture_output=True, timeout=60)

    def start(self, *options, at=None):
        at, (source, *via, dest) = at or self.office, self.addresses
        hosts = ["--source", source, *(f"--via={each}" for each in via), "--dest", dest]
        words = [*at.prefix, *live.UDPMON, "run", *hosts, *options]
        return self._stack.enter_context(live.process(words, self.env(at)))

    def run(self, *options, at=None):
        return live.result_of(self.start("--json", *options, at=at), 180)

    def udp_counter(self):
        """Counts the UDP packets that leave the near host, of any kind."""
        chain = "chain out {\ntype filter hook output priority 0;\nmeta l4proto udp counter\n}"
        self.near.run("nft -f -", f"table inet watch {{\n{chain}\n}}\n")
        return lambda: int(
            self.near.run("nft list table inet watch").split("packets ")[1].split()[0]
        )


@pytest.fixture
def hosts(tmp_path):
    with contextlib.ExitStack() as stack:

        def build(**shape):
            stack.close()  # A test may be run again.
            return Hosts(stack, tmp_path, **shape)

        yield build


def statuses(result):
    return [segment["status"] for segment in result["segments"]["json"]]


@pytest.mark.slow
@pytest.mark.parametrize("reverse", [False, True])
def test_a_third_host_measures_between_two_servers_although_it_is_held(hosts, reverse):
    path = hosts()
    path.serve()
    path.hold(path.office)
    loss = path.network.plant(lab.LossRuns(3, every=100, reverse=reverse, hits="data"))
    result = path.run(*FEW, *["--reverse"] * reverse)
    assert [result["sender"], result["receiver"]] == path.addresses[:: -1 if reverse else 1]
    assert result["hosts"]["sender"]["address"] == result["sender"]
    assert result["succeeded"] and result["packets"]["lost"] == loss.count() == 6


@pytest.mark.slow
def test_a_third_host_finds_a_dead_circuit_through_the_nodes(hosts):
    path = hosts(management=True)
    path.serve()
    path.network.plant(lab.DeadCircuit())
    near, far = (host.management_address for host in path.chain)
    result = path.run(*FEW, "--source-node", near, "--dest-node", far)
    assert (state(result), result["verdict"]["codes"]) == ("fail", ["path-dead", "advice-diagnose"])


@pytest.mark.slow
def test_a_server_sends_nothing_to_a_host_that_it_does_not_allow(hosts):
    path = hosts()
    path.serve(path.near, allow=path.office.address)
    path.serve(path.far)
    packets = path.udp_counter()
    result = path.run(*FEW)
    assert f"{path.far.address} is not allowed" in result["error"]
    assert packets() == 0


def test_a_server_streams_nothing_to_a_receiver_that_does_not_allow_it(hosts):
    path = hosts()
    path.serve(path.near)
    path.serve(path.far, allow=path.office.address)
    data = path.network.plant(lab.RandomLoss(1, hits="data"))
    assert f"{path.near.address} is not allowed" in path.run(*FEW)["error"]
    assert data.count() == 0


@pytest.mark.slow
@pytest.mark.parametrize("end", [0, 1])
@pytest.mark.parametrize("guard", ["hold", "policy"])
def test_the_guards_of_each_end_bind_a_third_host(hosts, end, guard):
    path = hosts()
    path.serve()
    packets = path.udp_counter()
    if guard == "hold":
        path.hold(path.chain[end])
    else:
        with open(path.env(path.chain[end])["UDPMON_POLICY"], "w") as policy:
            policy.write('{"schema": 1, "max-bandwidth": "100k"}')
    result = path.run(*FEW)
    assert (state(result), packets()) == ("idle" if guard == "hold" else "inconclusive", 0)
    assert re.search(f"{path.addresses[end]}.* (is held|site policy)", live.reasons(result))


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_the_servers_stop_when_the_third_host_does(hosts, how):
    path = hosts()
    servers = path.serve()
    client = path.start("--json", *LONG)
    live.read_until(client.stderr, r"\d s  sent")
    engines = [engine for server in servers for engine in live.engines_of(server.pid)]
    client.send_signal(how)
    live.wait_for(lambda: all(map(live.is_gone, engines)), 30)
    assert len(engines) == 2
    if how == signal.SIGINT:
        result = live.result_of(client)
        assert result["partial"] and result["packets"]["received"] > 100


@pytest.mark.slow
@pytest.mark.paced
@pytest.mark.parametrize("switched, link", [(True, 1), (False, 2)])
def test_rare_loss_is_placed_in_its_segment(hosts, tmp_path, switched, link):
    path, archive = hosts(via=2, switched=switched), tmp_path / "runs.sqlite"
    archive.unlink(missing_ok=True)
    path.serve()
    loss = path.network.plant(lab.LossRuns(1, every=500, link=link, hits="data"))
    result = path.run(*MANY, "--archive", archive)
    assert statuses(result) == ["at-fault" if n == link else "cleared" for n in range(3)]
    guilty = result["segments"]["json"][link]
    assert [guilty["sender"], guilty["receiver"]] == path.addresses[link : link + 2]
    assert guilty["lost"] + result["packets"]["lost"] == loss.count() == 20
    with contextlib.closing(sqlite3.connect(archive)) as stored:
        assert stored.execute("select count(*) from runs").fetchone() == (4,)


@pytest.mark.slow
@pytest.mark.paced
def test_a_diagnosis_of_a_circuit_with_no_hops_is_narrowed_to_a_segment(hosts):
    path = hosts(via=1, switched=True)
    path.serve()
    path.network.plant(lab.RandomLoss(0.005, link=1, hits="data"))
    traffic = ["--bandwidth", "6M", "--packet-size", 300, "--duration", "20s"]
    limits = ["--loss-warn", 0.0005, "--loss-fail", 0.001]
    result = path.run("--measurement", "diagnose", *traffic, *limits)
    assert (state(result), statuses(result)) == ("fail", ["cleared", "at-fault"])


@pytest.mark.slow
@pytest.mark.paced
def test_loss_too_rare_for_the_run_clears_no_segment(hosts):
    path = hosts(via=1)
    path.serve(*path.chain[1:])
    path.network.plant(lab.LossRuns(1, every=2500, link=1, hits="data"))
    result = path.run(*MANY, at=path.near)
    assert statuses(result) == ["open", "at-fault"]
    assert result["segments"]["seconds-needed"] >= 7


@pytest.mark.slow
@pytest.mark.paced
def test_a_fault_that_no_segment_shows_is_said_to_be_so(hosts):
    path = hosts(via=1)
    path.serve()
    ends = f"ip saddr {path.addresses[0]} ip daddr {path.addresses[-1]}"
    path.network.plant(lab.Drop(f"{ends} numgen inc mod 250 == 100", hits="data"))
    text = path.start(*MANY).communicate(timeout=110)[0].decode()
    assert "Verdict: FAIL" in text and "no segment showed it" in text
    assert text.count(" cleared\n") == 2


@pytest.mark.slow
@pytest.mark.paced
def test_a_host_with_no_server_leaves_its_segments_unmeasured(hosts):
    path = hosts(via=2)
    path.serve(path.near, path.chain[1], path.far)
    path.network.plant(lab.LossRuns(1, every=500, link=2, hits="data"))
    result = path.run(*MANY)
    assert statuses(result) == ["cleared", "unmeasured", "unmeasured"]
    assert result["segments"]["codes"][0] == "fault-not-placed"
    assert f"of {path.addresses[2]}" in json.dumps(result["segments"]["conclusion"])


@pytest.mark.slow
def test_a_hold_at_one_end_keeps_tests_off_every_segment(hosts):
    path = hosts(via=1)
    path.serve()
    path.hold(path.far)
    packets = path.udp_counter()
    result = path.run(*FEW)
    assert (state(result), statuses(result), packets()) == ("idle", ["unmeasured"] * 2, 0)
