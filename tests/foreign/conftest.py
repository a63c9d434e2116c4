import os

import pytest

from support import live, sampler
from support.drivers import Build, line
from udpmon.base.jsonio import dumps
from udpmon.foreign import heard
from udpmon.foreign.hearing import Hearing
from udpmon.foreign.legacy import participant, plan
from udpmon.model.load import load
from udpmon.views import text


@pytest.fixture
def env(tmp_path):
    return live.environment(tmp_path)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    own = tmp_path_factory.getbasetemp()
    root = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own
    return Build(root / "engine-plain", "CFLAGS=-O2")


@pytest.fixture(scope="session")
def hear(build):
    """The result of `udpmon recv` for datagrams that arrive at stated times."""

    def result(datagrams, ended=None, drops=0, engine=None, **keys):
        keys = {key.replace("_", "-"): value for key, value in keys.items()}
        spec = load({"schema": 1, "dest": "192.0.2.99", "loss-warn": 0.01, **keys})
        script = [
            line("datagram", **{**each._asdict(), "head": each.head.hex()}) for each in datagrams
        ]
        clocks = {"now-ns": ended or datagrams[-1].arrived, "drops": drops}
        hearing = Hearing(spec.mode)
        rate = spec.mode.frames_per_second if spec.mode else None
        for event in build.run("listen", script, expected_frames_per_second=rate, **engine or {}):
            kind = event.pop("event")
            hearing.take(kind, {**event, **clocks} if kind == "step" else event)
        step = {"step": 0, "interface-drops": 0, **hearing.latest}
        end = {"hearing": hearing, "stations": [{"steps": [step]}], "buffer-granted": 2**22}
        own = participant.blank_result(b"token", 1.8e9)
        own["receive"] = {**end, "utc-offset-ns": sampler.UTC_OFFSET_NS}
        found = live.checked(dumps(heard.result(plan.build(spec), own)))
        assert text.render(found).startswith("Verdict: ")
        return found

    return result
