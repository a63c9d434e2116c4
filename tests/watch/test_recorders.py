"""`udpmon watch --jive5ab`, against a double that gives jive5ab 3.1.0's answers."""

import contextlib
import signal
import socket
import socketserver
import subprocess
import threading

import pytest

from support import live
from support.watching import codes, counts, watching


class Recorder(socketserver.ThreadingTCPServer):
    """Each `evlbi?` takes the next step: counts, or None to hang up. The last is repeated."""

    daemon_threads = True

    def __init__(self, steps, protocol):
        super().__init__(("127.0.0.1", 0), Control)
        self.steps, self.protocol, self.heard = list(steps), protocol, set()
        self.done = threading.Event()
        self.node = f"127.0.0.1:{self.server_address[1]}"

    def answer(self, line):
        self.heard.add(line)
        if line == "mode?;":
            return "!mode? 0 : VDIF_8000-64-8-2 : VDIF : 16 : 4000000.000 : 8032 ;"
        if line == "net_protocol?;":
            return f"!net_protocol? 0 : {self.protocol} : 4194304 : 131072 : 8 ;"
        if len(self.steps) == 1:
            self.done.set()
        step = self.steps.pop(0) if len(self.steps) > 1 else self.steps[0]
        if not isinstance(step, tuple):
            return step
        words = "total : {} : loss : {} ( 0.00%) : out-of-order : {} ( 0.00%) : extent : 0seqnr/pkt"
        return f"!evlbi? 0 : {words.format(*step)} ;"


class Control(socketserver.StreamRequestHandler):
    def handle(self):
        for line in self.rfile:
            answer = self.server.answer(line.decode().strip())
            if answer is None:
                return
            self.wfile.write(answer.encode() + b"\n")


@contextlib.contextmanager
def recorder(*steps, protocol="udps"):
    with Recorder(steps, protocol) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def followed(env, server):
    with watching(env, "--jive5ab", server.node) as child:
        assert server.done.wait(30)
        child.send_signal(signal.SIGINT)
        return live.result_of(child)


@pytest.mark.slow
def test_it_only_queries_and_outlives_a_reset_and_a_restart(env):
    steps = [
        (9000, 70, 5),
        (9500, 75, 5),
        (10000, 73, 7),
        (400, 1, 7),
        (900, 3, 7),
        None,
        (0, 0, 0),
        (300, 0, 1),
    ]
    with recorder(*steps) as server:
        result = followed(env, server)
    assert counts(result) == (1000 + 900 + 300, 3 + 3, 2 + 1, 0)
    assert result["loss-location"]["unknown"] == 6
    assert {"recorder-loss", "counters-reset"} <= set(codes(result))
    assert result["offered"]["mode"] == "VDIF_8000-64-8-2"
    assert server.heard == {"evlbi?;", "mode?;", "net_protocol?;"}


@pytest.mark.slow
def test_duplicates_that_take_its_loss_below_zero_are_no_loss(env):
    with recorder((0, 0, 0), (500, 2**64 - 2, 0)) as server:
        assert counts(followed(env, server))[:2] == (500, 0)


@pytest.mark.slow
@pytest.mark.parametrize("loss", [40 - 500, 2**40], ids=["back", "far ahead"])
def test_numbers_that_jump_neither_hide_loss_nor_add_to_it(env, loss):
    with recorder((0, 0, 0), (500, 40, 0), (1000, loss, 0), protocol="udpsnor") as server:
        result = followed(env, server)
    assert counts(result)[:2] == (1000, 40)
    assert {"recorder-loss", "numbers-jumped"} <= set(codes(result))


@pytest.mark.slow
def test_bare_frames_cannot_pass_and_a_stop_is_named(env):
    bare = recorder((0, 0, 0), (500, 0, 0), (1000, 0, 0), protocol="pudp")
    with bare as server, watching(env, "--jive5ab", server.node) as child:
        live.read_until(child.stderr, "DARK")
        child.terminate()
        result = live.result_of(child)
    assert result["packets"] == {"received": 1000}
    assert codes(result)[:2] == ["station-dark", "recorder-sees-no-loss"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("answer", "words"),
    [("HTTP/1.1 400;", "would not"), ("x" * 9999, "would not"), ("!evlbi? 7 ;", "no counts")],
    ids=range(3),
)
def test_another_program_is_not_taken_for_jive5ab(env, answer, words):
    with recorder(answer) as server:
        command = [*live.UDPMON, "watch", "--jive5ab", server.node, "--wait=1s"]
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert done.returncode == 3
    assert words in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_it_says_at_once_why_a_recorder_does_not_answer(env):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with watching(env, "--jive5ab", f"127.0.0.1:{closed.getsockname()[1]}") as child:
            live.read_until(child.stderr, "No jive5ab answered .* refused")
            assert child.poll() is None


@pytest.mark.slow
def test_a_silent_recorder_holds_no_other_up(env):
    with socket.create_server(("127.0.0.1", 0)) as deaf, recorder((0, 0, 0), (500, 0, 0)) as server:
        nodes = f"127.0.0.1:{deaf.getsockname()[1]},{server.node}"
        with watching(env, "--jive5ab", nodes, "--duration=2s") as child:
            result = live.result_of(child)
    assert result["packets"]["received"] == 500
    assert "no-recorder" in codes(result)
