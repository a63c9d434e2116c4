import os

import pytest

from support import live, sampler
from support.drivers import Build, line
from udpmon.analysis.merge import merge
from udpmon.base.jsonio import dumps
from udpmon.base.records import Event
from udpmon.model.load import load
from udpmon.model.observation import EndpointFacts
from udpmon.model.passive import Origin
from udpmon.procedures.listen import listening
from udpmon.run.listener import Collector
from udpmon.run.supervisor import blank_observation
from udpmon.views import text
from udpmon.views.results import as_json


@pytest.fixture
def env(tmp_path):
    return live.environment(tmp_path)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    return Build(root / "engine-plain", "CFLAGS=-O2")


@pytest.fixture(scope="session")
def receive(build):
    """The result of `udpmon recv` for datagrams that arrive at stated times."""

    def result(datagrams, ended=None, drops=0, engine=None, ports=None, **keys):
        keys = {key.replace("_", "-"): value for key, value in keys.items()}
        spec = load({"schema": 1, "dest": "192.0.2.99", "loss-warn": 0.01, **keys})
        script = [
            line("datagram", **{**each._asdict(), "head": each.head.hex()}) for each in datagrams
        ]
        clocks = {"now-ns": ended or datagrams[-1].arrived, "drops": drops}
        spec = listening(spec, wait_seconds=60, open_ended="duration" not in keys)
        collector, rate = Collector(spec.mode), spec.mode.frames_per_second if spec.mode else None
        for each in build.run("listen", script, expected_frames_per_second=rate, **engine or {}):
            event = Event({**each, **clocks} if each["event"] == "step" else each)
            if event.kind == "found":
                collector.add_stream(event.read(Origin))
            collector.take(event)
        own = blank_observation(b"token", 1.8e9)
        facts = EndpointFacts(buffer_granted=2**22, utc_offset_ns=sampler.UTC_OFFSET_NS)
        own.receive = collector.so_far(facts, ports)
        found = live.checked(dumps(as_json(merge(spec, [None, own]))))
        assert text.render(found).startswith("Verdict: ")
        return found

    return result
