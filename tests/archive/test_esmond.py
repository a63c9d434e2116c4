"""What stock clients see of our runs in esmond, and esmond's own traps."""

import pytest

from support.archives import http, pscheduler_record, stock_values
from support.esmond import BASE
from support.results import SENDER, START
from support.webserver import serving
from udpmon.archive import ArchiveError, ArchiveUnavailable, RunRefused, open_archive

on_double = pytest.mark.parametrize("place", ["esmond-double"], indirect=True)


@pytest.fixture(params=["esmond-double", "esmond"])
def place(request, make_place):
    return make_place(request.param)


def test_stock_figures(place, archive, pair):
    result = pair.result("fail", sent=2**33, lost=2**31, seconds=2)
    result["packets"].update(duplicated=3, reordered=5)
    record = pscheduler_record(result)
    archive.store(result, record)
    rate = 3 * 2**30 * 8040 * 8
    assert stock_values(place.location, pair.receiver) == {
        "throughput": [rate],
        "throughput-subintervals": [[{"start": s, "duration": 1, "val": rate} for s in (0, 1)]],
        "packet-count-sent": [2**33],
        "packet-count-lost": [2**31],
        "packet-duplicates": [3],
        "packet-reorders": [5],
        "pscheduler-run-href": [{"href": record["run"]["href"]}],
        "failures": [],
    }
    (found,) = http("GET", place.location, **{"input-destination": pair.receiver})
    assert (found["source"], found["destination"]) == ("192.0.2.1", "198.51.100.1")
    assert (found["ip-transport-protocol"], found["time-duration"]) == ("udp", "2")
    assert found["bw-target-bandwidth"] == str(2**32 * 8040 * 8)


def test_loss_rate_is_opt_in(place, pair, configure):
    configure(place.location, token=place.token, packet_loss_rate=True)
    open_archive(place.location).store(pair.result("fail", lost=48_000))
    assert stock_values(place.location, pair.receiver)["packet-loss-rate"] == [0.3]


def test_ipv6_addresses(place, archive, pair):
    archive.store(pair.result(addresses=("2001:DB8:0::1", "2001:db8::2")))
    assert http("GET", place.location, source="2001:db8::1", destination="2001:db8::2")


@pytest.mark.parametrize(
    "change",
    [
        {"state": "inconclusive", "lost": 500},
        {"measurement": "sweep"},
        {"measurement": "ramp"},
        {"measurement": "latency"},
        {"extra": {"paths": {"json": [{}, {}]}}},
        {"extra": {"bursts": {"size": 100}}},
        {"extra": {"spec": {"json": {"burst-size": 100}}}},
        {"extra": {"partial": True}},
        {"extra": {"one-ended": "recv"}},
    ],
    ids=str,
)
def test_other_runs_give_no_stock_figures(place, archive, pair, change):
    result = pair.result(**change)
    archive.store(result)
    assert stock_values(place.location, pair.receiver) == {}
    assert archive.latest(SENDER, pair.receiver) == result


def test_failures_join_their_series(place, archive, pair):
    dead = pair.result("fail", start=START + 3, reason="No probe arrived.")
    dead["packets"] = {"sent": 0, "received": 0, "lost": 0}
    for result in (pair.result(), pair.failed("Crashed.", start=START + 1), dead):
        archive.store(result)
    archive.store(pair.idle(start=START + 2))
    stock = stock_values(place.location, pair.receiver)
    assert stock["failures"] == [{"error": "Crashed."}, {"error": "No probe arrived."}]
    assert len(stock["throughput"]) == 1
    assert len(http("GET", place.location, **{"input-destination": pair.receiver})) == 1


def test_a_failure_with_no_address_goes_on_our_own_record(place, archive, pair):
    archive.store(pair.failed("No such host."))
    (record,) = http("GET", place.location, **{"udpmon-receiver": pair.receiver})
    failures = http("GET", f"{place.location}{record['metadata-key']}/failures/base")
    assert failures == [{"ts": START, "val": {"error": "No such host."}}]


def test_too_large_is_refused_before_anything_is_written(place, archive, pair):
    with pytest.raises(RunRefused, match="esmond takes 2600000"):
        archive.store(pair.result(extra={"notes": ["x" * 2_600_000]}))
    assert http("GET", place.location, **{"udpmon-receiver": pair.receiver}) == []
    assert archive.store(pair.result(extra={"notes": ["x" * 2_595_000]}))


@pytest.mark.parametrize("token", [None, "wrong-token"])
def test_bad_credentials_are_final(place, pair, configure, token):
    configure(place.location, **({"token": token} if token else {}))
    with pytest.raises(ArchiveError, match=r"401.*credentials in .*archives\.json") as caught:
        open_archive(place.location).store(pair.result())
    assert not caught.value.retryable


@on_double
def test_a_stump_is_final(place, archive, pair):
    archive.store(pair.result())
    for event_types in place.double.event_types.values():
        event_types.clear()
    with pytest.raises(ArchiveError, match="half built") as caught:
        archive.store(pair.result(start=START + 1))
    assert not caught.value.retryable


@on_double
def test_a_dropped_write_is_not_called_stored(place, pair, configure):
    def forgetful(method, target, *rest):
        dropped = method == "POST" and "packet-count-lost" in target
        return (201, "") if dropped else place.double(method, target, *rest)

    with serving(forgetful) as root:
        configure(root + BASE, token=place.token)
        with pytest.raises(ArchiveUnavailable, match="did not keep"):
            open_archive(root + BASE).store(pair.result())
        assert open_archive(root + BASE).latest(SENDER, pair.receiver) is None


@on_double
def test_a_doubled_count_is_reported_and_the_run_kept(place, pair, configure):
    def doubling(method, target, headers, body):
        if "packet-count-sent" in target:
            body = body.replace(b"160000", b"320000")
        return place.double(method, target, headers, body)

    result = pair.result()
    with serving(doubling) as root:
        configure(root + BASE, token=place.token)
        with pytest.raises(RunRefused, match="other values for its packet-count-sent"):
            open_archive(root + BASE).store(result)
        assert open_archive(root + BASE).latest(SENDER, pair.receiver) == result


@on_double
def test_a_newer_format_is_not_passed_over(place, archive, pair):
    archive.store(pair.result())
    for record in place.double.records.values():
        record["udpmon-format"] = "2"
    with pytest.raises(ArchiveError, match="upgrade udpmon"):
        archive.latest(SENDER, pair.receiver)


def test_elmond_is_named(pair):
    refusing = serving(lambda *_: (405, None))
    with refusing as root, pytest.raises(ArchiveError, match="elmond"):
        open_archive(root + BASE).store(pair.result())
