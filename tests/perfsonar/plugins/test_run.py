"""Whole runs, through the calls that pScheduler makes and in its order."""

import contextlib
import json
import signal
import subprocess
import time
from pathlib import Path

import pytest

import lab
from support import live
from support.methods import answer, command, environment, text
from support.task_api import TASK, task_api
from udpmon.base.jsonio import utc
from udpmon.safety import hold

SMALL_MODE = "--mode VDIF_8000-8-1-2"  # 125 frames in a second, so that no host drops any


class Task:
    """Posted on creation. Each participant's `run` goes behind its command prefix."""

    def __init__(self, options, prefixes=((), ()), version="5.2"):
        self.spec = answer("test", "cli-to-spec", options.split())
        self.prefixes = prefixes[: len(answer("test", "participants", self.spec)["participants"])]
        assert answer("test", "spec-is-valid", self.spec) == {"valid": True}
        self.test = {"type": "udpmon", "spec": self.spec}
        early_form = self.test if version == "5.2" else self.spec
        self.slot = answer("tool", "duration", early_form)["duration"]
        self.shares = [
            self._share({"participant": number, "test": early_form}, prefix)
            for number, prefix in enumerate(self.prefixes)
        ]
        self.extra = {"limits-passed": []} if version == "4.4" else {}

    @staticmethod
    def _share(request, prefix):
        words = [*prefix, *command("tool", "participant-data")]
        return json.loads(subprocess.check_output(words, input=json.dumps(request).encode()))

    @contextlib.contextmanager
    def launched(self, **variables):
        schedule = {"start": utc(time.time() + 0.5), "duration": self.slot}
        request = {"schema": 1, "task-uuid": TASK, "schedule": schedule, "test": self.test}
        with contextlib.ExitStack() as stack:
            runs = []
            for number, prefix in enumerate(self.prefixes):
                words = [*prefix, *command("tool", "run")]
                run = live.process(words, environment(**variables), stdin=subprocess.PIPE)
                runs.append(stack.enter_context(run))
                own = {"participant": number, "participant-data": self.shares, **self.extra}
                runs[-1].stdin.write(json.dumps({**request, **own}).encode())
                runs[-1].stdin.close()
            yield runs

    def merged(self, runs):
        outputs = [run.stdout.read() for run in runs]
        assert [run.stderr.read() for run in runs] == [b""] * len(runs)
        assert not any(share["_token"].encode() in b"".join(outputs) for share in self.shares)
        results = [json.loads(output) if output else None for output in outputs]
        return live.checked(text("tool", "merged-results", {"test": self.test, "results": results}))

    def run(self):
        with self.launched() as runs:
            return self.merged(runs)


@pytest.fixture
def hosts():
    return live.loopback_address(), live.loopback_address()


def between(hosts):
    return f"--source {hosts[0]} --dest {hosts[1]}"


def has_engine(run):
    """On Python 3.8, importing uuid starts a child too."""
    with contextlib.suppress(OSError):
        names = [Path(f"/proc/{pid}/comm").read_text() for pid in live.engines_of(run.pid)]
        return "udpmon-engine\n" in names


def await_engines(runs):
    live.wait_for(lambda: all(map(has_engine, runs)))


@pytest.mark.parametrize("version", ["4.4", "5.2"])
def test_a_mode_is_measured_and_shown(hosts, version):
    task = Task(f"{between(hosts)} {SMALL_MODE} -t 400ms", version=version)
    result = task.run()
    assert (result["sender"], result["receiver"]) == hosts
    assert (result["packets"]["sent"], result["packets"]["received"]) == (50, 50)
    request = {"spec": task.spec, "result": result}
    for media_type in ("text/plain", "text/html"):
        shown = text("test", "result-format", request, media_type)
        assert result["verdict"]["state"] in shown.lower() and "VDIF_8000-8-1-2" in shown


@pytest.mark.slow
def test_single_ended_against_serve(hosts, site):
    with live.serving(hosts[1], live.environment(site / "far")):
        result = Task(f"{between(hosts)} --single-ended --count 20 -b 1M -P 2").run()
    assert result["packets"]["received"] == 40


@pytest.mark.slow
def test_the_run_applies_the_policy_to_the_real_address(hosts, site):
    (site / "policy.json").write_text(json.dumps({"trusted": [hosts[1]]}))
    result = Task(f"{between(hosts)} -b 60M -t 1s").run()
    assert result["succeeded"] is False and "packets" not in result
    assert f'"trusted": ["{hosts[0]}"]' in result["error"]


def test_a_hold_makes_the_run_idle(hosts):
    hold.place(time.time() + 600)
    result = Task(f"{between(hosts)} --reverse --single-ended").run()
    assert result["verdict"]["state"] == "idle" and "held" in live.reasons(result)


@pytest.mark.slow
def test_a_cancel_stops_both_ends_without_a_signal(hosts, site):
    task = Task(f"{between(hosts)} {SMALL_MODE} -t 60s")
    with task_api(site) as api, task.launched(PSCHEDULER_LOCALHOST=api.host) as runs:
        await_engines(runs)
        api.cancel()
        result = task.merged(runs)
    assert result.get("packets", {}).get("sent", 0) < 125 * 30
    assert result["verdict"]["state"] == "inconclusive" and "cancelled" in live.reasons(result)


@pytest.mark.slow
def test_a_signal_still_gives_a_result(hosts):
    task = Task(f"{between(hosts)} {SMALL_MODE} -t 60s")
    with task.launched() as runs:
        await_engines(runs)
        for run in runs:
            run.send_signal(signal.SIGTERM)
        assert "signal" in live.reasons(task.merged(runs))


@pytest.mark.slow
@pytest.mark.root
def test_on_two_hosts_a_lead_with_no_source_receives_a_mode(site):
    with lab.network(routers=0) as network:
        lead, other = network.hosts
        (site / "policy.json").write_text(json.dumps({"trusted": ["2001:db8::/64"]}))
        options = f"--dest {other.address6} --reverse {SMALL_MODE} -P 8 -t 400ms"
        result = Task(options, (lead.prefix, other.prefix)).run()
    assert (result["sender"], result["packets"]["received"]) == (other.address6, 400)


@pytest.mark.root
@pytest.mark.slow
def test_on_two_hosts_a_killed_receiver_is_named_and_frees_the_port():
    with lab.network(routers=0) as network:
        sender, receiver = network.hosts
        options = f"{between([sender.address, receiver.address])} {SMALL_MODE}"
        prefixes = (sender.prefix, receiver.prefix)
        task = Task(f"{options} -t 2s", prefixes)
        with task.launched() as runs:
            await_engines(runs)
            (engine,) = live.engines_of(runs[1].pid)
            runs[1].kill()
            result = task.merged(runs)
        assert result["succeeded"] is False and receiver.address in result["error"]
        assert live.is_gone(engine)
        assert Task(f"{options} --count 10", prefixes).run()["packets"]["received"] == 10
