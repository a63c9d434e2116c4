import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.results import START, failed_result, idle_result, make_result, ramp_result
from udpmon.model.state import State
from udpmon.views.check.judge import METRIC_NAMES, judge

MAX_AGE_S = 10800
NOW = START + 60
every_metric = pytest.mark.parametrize("metric", METRIC_NAMES)


def run(state="pass", lost=0, **changes):
    result = make_result(state, lost=lost, extra={"delay-variation": {"p999-us": 40.0}})
    return {**result, **{key.replace("_", "-"): value for key, value in changes.items()}}


def reordered(extent):
    return run(packets={**run()["packets"], "reordered": 7}, reordering={"max-extent": extent})


def without(result, *keys):
    return {key: value for key, value in result.items() if key not in keys}


@every_metric
def test_a_fresh_clean_run_is_green(metric):
    found = judge(run(), NOW, MAX_AGE_S, metric)
    assert (found.state, found.label, found.age_s) == (State.PASS, "pass", 60)


@every_metric
@pytest.mark.parametrize(
    ("result", "label", "words"),
    [
        (None, "no data", "no run"),
        (make_result(start=NOW - MAX_AGE_S - 1), "stale", "3 h old"),
        (make_result("fail", start=NOW - 5 * 86400), "stale", "5 d old"),
        (idle_result(start=NOW - 2 * MAX_AGE_S), "stale", "6 h old"),
        (make_result(start=NOW + 3600), "future", "60 min ahead"),
        (failed_result("The receiver died."), "not measured", "The receiver died."),
        (run(succeeded=False), "not measured", ""),
        (without(run(), "succeeded"), "not measured", ""),
        (run("inconclusive"), "inconclusive", "inconclusive"),
        (run(partial=True), "partial", "cut short"),
        (run(verdict={"state": "great", "code": 1, "reasons": ["x"]}), "unreadable", "'great'"),
        (run(verdict={"state": "pass", "code": 4, "reasons": ["x"]}), "unreadable", "code 4"),
        (without(run(), "verdict"), "unreadable", "unknown verdict"),
        (run(schema=2), "unreadable", "upgrade"),
        (run(start="yesterday"), "unreadable", "start time"),
    ],
)
def test_each_doubt_is_unknown_in_every_grid(metric, result, label, words):
    found = judge(result, NOW, MAX_AGE_S, metric)
    assert (found.state, found.label) == (State.INCONCLUSIVE, label)
    assert words in found.message


@every_metric
def test_idle_is_neither_green_nor_red(metric):
    found = judge(idle_result(), NOW, MAX_AGE_S, metric)
    assert (found.state, found.message) == (State.IDLE, "idle: The station is observing.")


def test_the_ends_of_freshness():
    assert judge(run(), START + MAX_AGE_S, MAX_AGE_S).state is State.PASS
    assert judge(run(), START - 299, MAX_AGE_S).state is State.PASS


def test_a_stale_run_gives_no_figures_to_graph():
    assert dict(judge(run(), START + 20000, MAX_AGE_S).performance) == {"age_s": 20000}


def test_a_partial_run_that_failed_stays_red():
    assert judge(run("fail", 8000, partial=True), NOW, MAX_AGE_S).state is State.FAIL


@pytest.mark.parametrize(
    ("metric", "result", "state"),
    [
        ("verdict", run("warn"), State.WARN),
        ("verdict", run("fail"), State.FAIL),
        ("loss", run(lost=16), State.PASS),
        ("loss", run("warn", 17), State.WARN),
        ("loss", run("warn", 160), State.WARN),
        ("loss", run("fail", 161), State.FAIL),
        ("loss", run("warn", 1, spec={"json": {"loss-warn": 0}}), State.WARN),
        ("loss", run(lost=800, spec={"json": {"loss-warn": 0.01, "loss-fail": 0.1}}), State.PASS),
        ("wire-rate", run("fail", 800), State.WARN),
        ("wire-rate", run("fail", 3200), State.FAIL),
        ("wire-rate", run("fail", 80000, wire_rate=1037568000.0), State.FAIL),
        ("reordering", reordered(100), State.PASS),
        ("reordering", reordered(101), State.WARN),
        ("reordering", reordered(1001), State.FAIL),
        ("jitter", run(delay_variation={"p999-us": 10001.0}), State.WARN),
        ("jitter", run(delay_variation={"p999-us": 100001.0}), State.FAIL),
        ("jitter", run(delay_variation={"p999-us": 50.0, "growing": True}), State.WARN),
    ],
)
def test_limits(metric, result, state):
    assert judge(result, NOW, MAX_AGE_S, metric).state is state


def test_given_limits_win():
    result = run(lost=8, spec={"json": {"loss-warn": 0.01}})
    assert judge(result, NOW, MAX_AGE_S, "loss", warning=0).state is State.WARN
    assert judge(result, NOW, MAX_AGE_S, "loss", 0, 1e-5).state is State.FAIL


@pytest.mark.parametrize("metric", METRIC_NAMES[1:])
@pytest.mark.parametrize("value", [None, "0", True, -1, float("nan"), {}])
def test_a_figure_that_is_no_number_is_not_zero(metric, value):
    packets = {"sent": 1000, "lost": value, "loss": 0.0, "reordered": value}
    result = run(packets=packets, wire_rate=value, delay_variation={"p999-us": value})
    assert judge(result, NOW, MAX_AGE_S, metric).label == "no figure"


def test_a_path_that_carried_nothing_is_red_where_that_shows_and_never_green():
    blocked = without(run("fail"), "packets", "wire-rate", "reordering", "delay-variation")
    for result in (blocked, run("fail", 159_999)):
        states = [judge(result, NOW, MAX_AGE_S, metric).state for metric in METRIC_NAMES]
        assert states == [State.FAIL] * 3 + [State.INCONCLUSIVE] * 2


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2)
    | st.dictionaries(st.sampled_from(["state", "code", "reasons", "sent", "lost", "json"]), inner),
    max_leaves=6,
)


@given(st.sampled_from(sorted(run("inconclusive"))), JSON, st.sampled_from(METRIC_NAMES))
def test_damage_to_an_inconclusive_run_never_makes_it_green(key, value, metric):
    found = judge({**run("inconclusive"), key: value}, NOW, MAX_AGE_S, metric)
    assert found.state is not State.PASS
    assert found.message.isprintable()


def test_a_failed_ramp_is_not_judged_by_its_clean_best_step():
    """The first release stored such ramps for a path with 0.5 % random loss."""
    ramp = ramp_result("fail", [(180, 0, "pass"), (2000, 10, "fail")], best=0)
    found = judge(ramp, NOW, MAX_AGE_S, "loss")
    assert found.state is State.FAIL
    assert found.detail == "in the step at 129.696 Mbit/s, 10 of 2,000 packets lost (0.5 %)"
    assert judge(ramp, NOW, MAX_AGE_S, "wire-rate").state is State.FAIL


def test_a_ramp_that_found_no_rate_is_judged_by_its_whole_loss():
    steps = [(400, 4, "fail"), (9600, 1, "warn")]
    found = judge(ramp_result("warn", steps, limit="loss"), NOW, MAX_AGE_S, "loss")
    assert found.message == "warn: 5 of 10,000 packets lost (0.05 %)"
    for state, expected in (("warn", State.INCONCLUSIVE), ("fail", State.FAIL)):
        ramp = ramp_result(state, steps, limit="loss")
        assert judge(ramp, NOW, MAX_AGE_S, "wire-rate").state is expected


@pytest.mark.parametrize("metric", ["loss", "wire-rate"])
@pytest.mark.parametrize("parts", ["steps", "paths"])
def test_a_total_does_not_hide_the_part_that_failed(metric, parts):
    failed = make_result("fail", sent=100, lost=10)
    result = run("fail", lost=10, **{parts: {"json": [make_result(), failed]}})
    assert judge(result, NOW, MAX_AGE_S, metric).state is State.FAIL


def test_an_overload_step_is_meant_to_lose():
    ramp = ramp_result("warn", [(2000, 0, "warn"), (2500, 500, "fail")], best=0, limit="ceiling")
    ramp["steps"]["json"][1]["phase"] = "overload"
    assert judge(ramp, NOW, MAX_AGE_S, "loss").state is State.PASS


def test_a_good_figure_of_a_bad_run_names_the_verdict():
    found = judge(run("fail"), NOW, MAX_AGE_S, "loss")
    assert found.message == "pass: 0 of 160,000 packets lost (0 %); the run's verdict is fail"


def test_nearly_total_loss_does_not_read_as_total():
    found = judge(run("fail", 159_936), NOW, MAX_AGE_S, "loss")
    assert found.detail.endswith("(99.96 %)")
