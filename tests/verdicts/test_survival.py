"""A run survives anything but its path.

Long waits are scaled down, here and in the product. With UDPMON_TEST_REAL_TIMES=1 they are not, and
the longest test takes six minutes. All of them mostly sleep.
"""

import contextlib
import csv
import json
import os
import pty
import re
import signal
import termios
import time

import pytest

import lab
from lab.cases import state
from lab.topology import RANGES
from support import live

pytestmark = [pytest.mark.root, pytest.mark.slow, pytest.mark.paced]

REAL_TIMES = bool(os.environ.get("UDPMON_TEST_REAL_TIMES"))
RATE = 100  # packets a second
THIN = ["--packet-size", 200, "--spacing", 10**6 // RATE, "--buffer-size", "1Mi"]
SHORTER_WAITS = """
from udpmon.run import patience
patience.HEARTBEAT, patience.DOUBT, patience.UNREACHABLE, patience.VANISHED = 0.5, 2, 6, 15
"""


def real_or(real, scaled):
    return real if REAL_TIMES else scaled


class Ends:
    """A network with a server on the far host, and the runs that the near host starts."""

    def __init__(self, stack, folder, **shape):
        self._stack, self.env = stack, live.environment(folder)
        if not REAL_TIMES and live.UNDER_TEST == live.ROOT:
            (folder / "sitecustomize.py").write_text(SHORTER_WAITS)
            self.env["PYTHONPATH"] += f":{folder}"
        self.network = stack.enter_context(lab.network(**shape))
        self.near, self.far = self.network.hosts[:2]
        serving = live.serving("::", self.env, "--allow", RANGES, prefix=self.far.prefix)
        self.server = stack.enter_context(serving)

    def start(self, *options, **streams):
        words = [*self.near.prefix, *live.UDPMON, "run", "--json", "--dest", self.far.address]
        return self._stack.enter_context(live.process([*words, *options], self.env, **streams))

    def streaming(self, seconds, *options):
        client = self.start(*THIN, "--count", seconds * RATE, *options)
        live.read_until(client.stderr, r"\d s  (sent|received)")
        return client

    def drop_both_ways(self, expression):
        for reverse in (False, True):
            self.network.plant(lab.Drop(expression, reverse=reverse, hits="everything"))

    def control_port(self):
        """The client's TCP port, as the kernel lists it."""
        return re.search(r":(\d+) +\S+:14233", self.near.run("ss -Htn"))[1]


@pytest.fixture
def ends(tmp_path):
    with contextlib.ExitStack() as stack:

        def build(**shape):
            stack.close()  # A test may be run again.
            return Ends(stack, tmp_path, **shape)

        yield build


def assert_whole(result, seconds):
    assert result["succeeded"] and not result.get("partial"), result["verdict"]
    assert (result["packets"]["sent"], result["packets"]["lost"]) == (seconds * RATE, 0)


@pytest.mark.parametrize("reverse", [False, True])
def test_a_long_outage_of_the_whole_path_fails_and_is_shown(ends, tmp_path, reverse):
    seconds, dead = real_or(190, 14), real_or(130, 7)
    pair, output = ends(), tmp_path / "run.json"
    outage = pair.network.plant(lab.Outage(dead, real_or(5, 2), reverse=reverse, hits="everything"))
    client = pair.streaming(seconds, "--output", output, *["--reverse"] * reverse)
    live.wait_for(outage.count)
    way_back = pair.network.plant(lab.Drop("", reverse=not reverse, hits="everything"))
    time.sleep(dead - 1)
    way_back.remove()
    result = live.result_of(client, seconds + 60)
    assert (result["succeeded"], state(result)) == (True, "fail")
    assert result["packets"]["sent"] == seconds * RATE
    assert result["packets"]["lost"] == result["loss-pattern"]["longest-run"] == outage.count()
    assert len(result["outages"]["json"]) == 1
    assert json.loads(output.read_text()) == result


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("action", ["drop", "reject with tcp reset"])
def test_a_firewall_that_forgets_the_control_connection_costs_nothing(ends, action, reverse):
    seconds, pair = real_or(45, 5), ends()
    client = pair.streaming(seconds, *["--reverse"] * reverse)
    time.sleep(real_or(30, 0))
    port = pair.control_port()
    rules = "".join(f"tcp {end} {port} counter {action}\n" for end in ("sport", "dport"))
    chain = f"chain forget {{\ntype filter hook forward priority 0;\n{rules}}}"
    (router,) = pair.network.routers
    router.run("nft -f -", f"table inet firewall {{\n{chain}\n}}\n")
    assert_whole(live.result_of(client, seconds + 60), seconds)
    assert re.search("packets [1-9]", router.run("nft list table inet firewall"))


@pytest.mark.parametrize("reverse", [False, True])
def test_the_counts_are_kept_when_tcp_never_passes_again(ends, reverse):
    seconds, pair = real_or(45, 5), ends()
    loss = pair.network.plant(lab.LossRuns(1, every=100, reverse=reverse, hits="data"))
    client = pair.streaming(seconds, *["--reverse"] * reverse)
    pair.drop_both_ways("meta l4proto tcp")
    result = live.result_of(client, seconds + 90)
    assert (result["packets"]["sent"], result["packets"]["lost"]) == (seconds * RATE, loss.count())
    assert state(result) == "inconclusive"
    assert "control connection" in live.reasons(result)


def test_a_terminal_that_takes_no_output_has_no_effect(ends):
    stall, pair = real_or(15, 4), ends()
    screen, terminal = pty.openpty()
    with open(screen, "rb", 0) as shown, open(terminal, "wb", 0):
        client = pair.start(*THIN, "--count", (stall + 3) * RATE, stderr=terminal)
        live.read_until(shown, r"\d s  sent")
        termios.tcflow(terminal, termios.TCOOFF)
        time.sleep(stall)
        termios.tcflow(terminal, termios.TCOON)
        assert_whole(live.checked(client.communicate(timeout=60)[0]), stall + 3)


def test_an_output_file_that_stalls_has_no_effect(ends, tmp_path):
    stall, pair, output = real_or(30, 4), ends(), tmp_path / "disk"
    output.unlink(missing_ok=True)
    os.mkfifo(output)  # Whoever opens it to write must wait for a reader.
    client = pair.streaming(stall + 3, "--output", output, "--reverse")
    time.sleep(stall)
    reader = ["sh", "-c", 'exec cat 0<>"$0" >/dev/null', output]
    with live.process(reader):
        assert_whole(live.result_of(client), stall + 3)


@pytest.mark.parametrize("past_the_end", [False, True])
def test_a_server_whose_python_stalls_has_no_effect(ends, past_the_end):
    stall, pair = real_or(30, 8), ends()
    seconds = 3 if past_the_end else stall + 4
    client = pair.streaming(seconds)
    pair.server.send_signal(signal.SIGSTOP)
    time.sleep(stall)
    pair.server.send_signal(signal.SIGCONT)
    assert_whole(live.result_of(client), seconds)


def test_a_packet_log_follows_the_figures_over_a_long_lossy_path(ends, tmp_path):
    count, pair = real_or(250_000, 15_000), ends()
    pair.far.sysctl({"ipv4/tcp_congestion_control": "reno"})
    pair.network.plant(lab.Delay(0.3))
    for reverse in (False, True):
        pair.network.plant(lab.RandomLoss(0.01, reverse=reverse, hits="everything"))
    figures, times = tmp_path / "run.json", tmp_path / "times.csv"
    stream = ["--packet-size", 100, "--spacing", 400, "--count", count]
    client = pair.start(*stream, "--output", figures, "--packet-times", times)
    packets = live.result_of(client, 350)["packets"]
    with times.open() as file:
        numbers = {row["sequence"] for row in csv.DictReader(file)}
    assert len(numbers) == packets["received"] > 0.9 * count
    assert figures.stat().st_mtime < times.stat().st_mtime


@pytest.mark.parametrize("reverse", [False, True])
def test_a_server_whose_client_vanishes_says_who_and_is_soon_free(ends, reverse):
    bound, pair = real_or(300, 15), ends(stations=2)
    (other,) = pair.network.other_stations
    client = pair.streaming(3600, *["--reverse"] * reverse)
    (engine,) = live.engines_of(pair.server.pid)
    pair.near.ip("link set eth0 down")
    client.kill()

    def other_run():
        options = ["--dest", pair.far.address, *THIN, "--count", RATE]
        return live.run(pair.env, *options, prefix=other.prefix)

    busy = other_run()["error"]
    assert re.search(rf"busy .* for {pair.near.address}, until [-\d]+ [:\d]+ UTC", busy), busy
    live.wait_for(lambda: live.is_gone(engine), bound + 20)
    assert_whole(other_run(), 1)


@pytest.mark.parametrize("largest", [1400, 600])
def test_the_result_crosses_a_path_that_drops_large_packets_silently(ends, largest):
    pair = ends()
    pair.drop_both_ways(f"meta length > {largest}")
    result = live.result_of(pair.start(*THIN, "--count", RATE, "--parallel", 4))
    assert_whole(result, 4)


def test_a_receiving_client_keeps_its_counts_when_the_path_dies_for_good(ends):
    seconds, pair = real_or(3600, 60), ends()
    loss = pair.network.plant(lab.LossRuns(5, every=20, reverse=True, hits="data"))
    client = pair.streaming(seconds, "--reverse")
    pair.network.plant(lab.DeadCircuit(link=0))
    result = live.result_of(client, real_or(360, 50))
    packets = result["packets"]
    assert 0 < packets["lost"] < loss.count()
    assert packets["received"] > 50
    assert packets["lost"] == pytest.approx(packets["sent"] / 4, abs=5)
    assert state(result) != "pass"
