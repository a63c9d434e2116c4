"""A diagnosis of simulated paths, whose faults are known. tests/verdicts has real ones."""

import pytest

from support.live import reasons
from support.simulated_route import FIRST_PORT, OVERHEAD, Diagnosis, Link, address

STINGY, SILENT = 1, 0


def chain(changes, links=5):
    return [Link(**changes.get(number, {})) for number in range(links)]


def spans(run):
    places = [address(number) for number in range(len(run.links) + 1)]
    return [(f["kind"], places.index(f["after"]), places.index(f["before"])) for f in run.faults]


def every(period, length):
    return lambda time: (time - 1) % period < length


@pytest.mark.parametrize(
    "fault, kind, figures",
    [
        ({"loss": 0.02}, "loss", {"loss": (0.02, 0.15)}),
        ({"bit_errors": 2e-6}, "bit-errors", {"bit-error-rate": (2e-6, 0.15)}),
        (
            {"rate": 6e6, "bucket": 1.0},
            "policer",
            {"wire-rate": (6e6, 0.01), "bucket-bytes": (750_000, 0.05)},
        ),
        ({"rate": 6e6, "bucket": 0.04}, "policer", {"bucket-bytes": (30_000, 0.15)}),
        (
            {"rate": 6e6, "queue": 0.05},
            "bottleneck",
            {"wire-rate": (6e6, 0.01), "queue-bytes": (37_500, 0.1), "queue-ms": (50, 0.1)},
        ),
        ({"rate": 9e6, "queue": 30}, "bottleneck", {"wire-rate": (9e6, 0.01)}),
        ({"largest": 1300}, "mtu", {"mtu": (1328, 0)}),
        ({"down": every(5, 0.2)}, "outages", {"period-s": (5, 0.01), "outage-ms": (200, 0.02)}),
        ({"port_loss": lambda port: 0.03 * (port % 8 == 5)}, "flow", {"loss": (0.03, 0.35)}),
        ({"port_loss": lambda port: 0.03 * (port == FIRST_PORT)}, "flow", {"loss": (0.03, 0.35)}),
    ],
)
def test_each_kind_is_named_with_its_figure_and_its_link(fault, kind, figures):
    run = Diagnosis(chain({2: fault}), round_trip=0.15)
    assert spans(run) == [(kind, 2, 3)]
    for key, (value, within) in figures.items():
        assert run.faults[0][key] == pytest.approx(value, rel=within)
    assert run.faults[0]["evidence"] and run.result["verdict"]["state"] == "fail"
    assert f"between {address(2)} and {address(3)}" in reasons(run.result)
    assert run.now < 85


def test_a_deep_bucket_does_not_hide_a_policer_just_under_the_rate():
    run = Diagnosis(chain({2: {"rate": 9.5e6, "bucket": 1.0}}))
    ((kind, after, before),) = spans(run)
    assert (kind, run.faults[0]["wire-rate"]) == ("policer", pytest.approx(9.5e6, rel=0.01))
    assert after <= 2 < before


def test_a_clean_path_passes_and_is_not_kept_long():
    run = Diagnosis(chain({1: {"answers": STINGY}, 2: {"answers": 50}, 3: {"answers": SILENT}}))
    assert (run.faults, run.result["verdict"]["state"]) == ([], "pass")
    assert run.now < 45


def test_only_the_bad_ports_are_named():
    (fault,) = Diagnosis(chain({1: {"port_loss": lambda port: 0.1 * (port % 4 == 1)}})).faults
    assert len(fault["ports"]) >= 5 and all(port % 4 == 1 for port in fault["ports"])
    assert fault["good-ports"] and all(port % 4 != 1 for port in fault["good-ports"])


@pytest.mark.parametrize("dead", [0, 3])
def test_a_port_that_loses_everything_is_a_flow_and_no_block(dead):
    run = Diagnosis(chain({2: {"port_loss": lambda port: port == FIRST_PORT + dead}}))
    assert spans(run) == [("flow", 2, 5)]
    assert run.faults[0]["ports"] == [FIRST_PORT + dead]


def test_a_block_lies_beyond_the_last_router_that_answers():
    run = Diagnosis(chain({1: {"answers": STINGY}, 2: {"loss": 1}}))
    assert (spans(run), run.result["verdict"]["state"]) == ([("blocked", 2, 5)], "fail")


@pytest.mark.parametrize("answers", [SILENT, STINGY, 50, 70, 90])
@pytest.mark.parametrize("loss", [0.03, 0.28])
def test_a_router_that_limits_its_answers_is_not_blamed(answers, loss):
    ((_, after, before),) = spans(Diagnosis(chain({1: {"answers": answers}, 2: {"loss": loss}})))
    assert after in (1, 2) and before == 3


def test_a_router_is_not_probed_faster_under_overload_than_it_was_seen_to_answer():
    links = chain({2: {"answers": 50}, 3: {"rate": 9e6, "queue": 0.1}}, links=7)
    ((_, after, before),) = spans(Diagnosis(links, bandwidth="20M"))
    assert after <= 3 < before


def test_an_outage_that_a_step_cuts_short_is_not_also_called_loss():
    run = Diagnosis(chain({2: {"down": every(0.61, 0.15)}}), **{"loss-warn": 0.00001})
    assert spans(run) == [("outages", 2, 3)]


def test_with_no_answers_at_all_the_kind_is_still_named():
    links = chain({number: {"answers": SILENT} for number in range(5)})
    links[2].bit_errors = 3e-6
    run = Diagnosis(links)
    assert spans(run) == [("bit-errors", 0, 5)]
    assert "seconds-to-place" not in run.faults[0]


@pytest.mark.parametrize("back", [0.02, 0.03, 0.1])
def test_loss_on_the_way_back_does_not_move_the_blame(back):
    run = Diagnosis(chain({0: {"loss_back": back}, 3: {"loss": 0.03}}))
    ((_, after, before),) = spans(run)
    assert after <= 3 < before
    assert "return-loss" in run.result["note-codes"]


def test_loss_both_ways_on_one_link_is_placed():
    assert spans(Diagnosis(chain({2: {"loss": 0.06, "loss_back": 0.06}}))) == [("loss", 2, 3)]


def test_two_lossy_links_are_two_faults():
    run = Diagnosis(chain({1: {"loss": 0.03}, 3: {"loss": 0.05}}))
    assert spans(run) == [("loss", 1, 2), ("loss", 3, 4)]


def test_two_kinds_are_placed_apart():
    run = Diagnosis(chain({1: {"loss": 0.03}, 3: {"rate": 7e6, "bucket": 0.5}}))
    assert spans(run) == [("policer", 3, 4), ("loss", 1, 2)]


@pytest.mark.slow
def test_loss_too_rare_to_place_says_how_long_it_needs_and_that_is_enough():
    short = Diagnosis(chain({2: {"loss": 0.001}}))
    assert spans(short) == [("loss", 0, 5)]
    seconds = round(short.faults[0]["seconds-to-place"])
    assert "diagnose for about" in reasons(short.result)
    long = Diagnosis(chain({2: {"loss": 0.001}}), duration=f"PT{seconds}S")
    assert spans(long) == [("loss", 2, 3)]


def test_a_passing_spell_of_loss_is_tied_to_no_rate_size_or_port():
    links = chain({})
    links[2].down = lambda time: 12 < time < 19 and links[2].random.random() < 0.05
    run = Diagnosis(links)
    assert spans(run) == [("loss", 0, 5)]
    assert run.result["verdict"]["codes"] == ["found-rare-loss"]


@pytest.mark.parametrize("traffic", [{"mode": "VDIF_8000-16-2-2"}, {"duration": "PT20S"}])
def test_probes_and_stream_together_stay_within_the_demand_and_the_time(traffic):
    run = Diagnosis(chain({1: {"loss": 0.01}, 3: {"rate": 7e6, "queue": 0.1}}, 12), **traffic)
    most = run.plan.demand(0)
    for step in run.ordered:
        packet_rate = len(step.hops) * step.hop_rate + (0 if step.trace else step.point.packet_rate)
        assert 8 * (step.point.size + OVERHEAD) * packet_rate <= most.wire_rate * 1.000001
        assert step.hop_rate <= 100
    assert run.now <= most.seconds + 1
