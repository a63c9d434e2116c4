"""A procedure is one module and its schema entries. This file is such a module."""

import copy
import json
from fractions import Fraction

from support.participants import spec_of
from support.simulated import Path, Run
from udpmon.analysis import trials
from udpmon.base import schema
from udpmon.model.budget import timed
from udpmon.model.procedure import Judgement, Point, Procedure


class Halves(Procedure):
    name = "halves"
    keys = frozenset({"mode"})
    least_seconds = Fraction(1)

    def peak(self, plan):
        return plan.ceiling(plan.spec.packet_size)

    def steps(self, plan):
        size, packet_rate = plan.peak
        for share in (1, 2):
            yield timed(Point(size, packet_rate / share), float(plan.spec.duration) / 2)

    def judge(self, path, paths, plan):
        tried = [trials.of_leg(leg, plan) for leg in path.legs]
        limits = trials.limits(tried, plan.spec.loss_warn)
        parts = [trials.judge_step(*each, plan) for each in zip(path.legs, tried, limits)]
        totals, _ = trials.totals(path.legs, tried)
        findings = list(map(trials.lead_finding, tried, parts))
        return Judgement(trials.measurement(path.legs, parts, totals), findings)


def test_a_new_procedure_is_loaded_capped_run_and_judged(monkeypatch):
    spec_schema = copy.deepcopy(schema.read("spec"))
    spec_schema["properties"]["measurement"]["enum"].append("halves")
    monkeypatch.setattr(schema, "read", lambda name: spec_schema)
    monkeypatch.setattr("support.live.checked", json.loads)

    run = Run(spec_of(measurement="halves", mode="VDIF_8000-64-4-2"), Path(rate=40e6))
    assert run.plan.demand(0).wire_rate == 1000 * 8 * 8106
    assert run.result["series"] == "halves:VDIF_8000-64-4-2"
    assert [step["verdict"]["state"] for step in run.result["steps"]["json"]] == ["fail", "pass"]
    assert run.result["verdict"]["codes"] == ["path-loss"]
