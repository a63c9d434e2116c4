"""What every back end must do alike."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from support.archives import REAL_RESULTS, like_jq
from support.results import MODE, SENDER, START, diagnosis_result, hops
from support.shapes import with_every_key
from udpmon import cli
from udpmon.archive import Query, RunRefused, Series, esmond_api, opensearch
from udpmon.archive.conform import result_schema

OTHER_MODE = "VDIF_8000-4096-16-2"
SEVERAL = {SENDER: MODE, "b.example": MODE, "c.example": OTHER_MODE}


def ids(runs):
    return [run["id"] for run in runs]


def store_all(archive, results):
    assert all(archive.store(result) for result in results)
    return results


def test_empty(archive, pair):
    assert archive.latest(SENDER, pair.receiver) is None
    assert archive.get("no-such-run", pair.query()) is None
    assert archive.series(pair.query()) == archive.grid(pair.query()) == []
    assert list(archive.summaries(pair.query())) == []


def test_round_trip_and_duplicate(archive, pair):
    result = pair.result("warn", lost=33, start=START + 0.25)
    assert archive.store(result) is True
    assert archive.store(result) is False
    assert archive.store(like_jq(result)) is False
    assert archive.latest(SENDER, pair.receiver, result["series"]) == result
    assert archive.get(result["id"], pair.query()) == result
    assert list(archive.history(pair.query())) == [result]


@pytest.mark.slow
def test_real_results_round_trip(archive, pair):
    assert REAL_RESULTS
    for number, path in enumerate(REAL_RESULTS):
        names = {"receiver": pair.receiver, "id": f"{number}-{pair.receiver}"}
        result = {**json.loads(path.read_text()), **names}
        assert archive.store(like_jq(result))
        stored = archive.get(result["id"], pair.query())
        assert stored == result, path.name


def test_routes_come_back_whole_and_summaries_keep_the_forward_addresses(archive, pair):
    routes = [
        {"forward": hops("192.0.2.9", None, "198.51.100.1"), "reverse": hops(None, "192.0.2.1")},
        {"forward": hops("2001:db8::9", "2001:db8:1::1")},
        {"reverse": hops("192.0.2.1")},
    ]
    runs = [pair.result(start=START - n, extra={"route": one}) for n, one in enumerate(routes)]
    store_all(archive, map(like_jq, runs))
    read = [run["route"] for run in archive.history(pair.query())]
    assert json.dumps(read, sort_keys=True) == json.dumps(routes, sort_keys=True)
    kept = [{"hop": 1, "address": "192.0.2.9"}, {"hop": 2}, {"hop": 3, "address": "198.51.100.1"}]
    newest, _, oldest = archive.summaries(pair.query())
    assert newest["route"] == archive.grid(pair.query())[0]["route"] == {"forward": kept}
    assert "route" not in oldest


def test_a_diagnosis_comes_back_whole(archive, pair):
    faults = with_every_key(number=2.0)["diagnosis"]["faults"]
    results = [
        diagnosis_result(*found, receiver=pair.receiver, start=START - number)
        for number, found in enumerate([faults, [{"kind": "mtu", "after": "2001:db8::9"}], []])
    ]
    store_all(archive, map(like_jq, results))
    read = list(archive.history(pair.query(measurement="diagnose")))
    assert json.dumps(read, sort_keys=True) == json.dumps(results, sort_keys=True)


def test_number_types_are_restored(archive, pair):
    archive.store(like_jq(pair.result()))
    stored = archive.latest(SENDER, pair.receiver)
    assert repr(stored["packets"]["loss"]) == "0.0"
    assert repr(stored["packets"]["lost"]) == "0"


def test_another_result_under_a_stored_id_is_refused(archive, pair):
    first = pair.result()
    archive.store(first)
    with pytest.raises(RunRefused, match="different result"):
        archive.store(pair.result("fail", lost=9000, run_id=first["id"]))
    assert list(archive.history(pair.query())) == [first]


@pytest.mark.parametrize("kind", ["failed", "idle"])
def test_a_run_without_figures_is_the_latest(archive, pair, kind):
    later = getattr(pair, kind)(start=START + 3600)
    later["spec"]["json"]["mode"] = MODE.lower()
    store_all(archive, [later, pair.result()])
    assert archive.latest(SENDER, pair.receiver, later["series"]) == later
    for query in (pair.query(limit=1), pair.query(mode=MODE, limit=1)):
        assert ids(archive.summaries(query)) == ids(archive.grid(query)) == [later["id"]]
    assert archive.series(pair.query()) == [
        Series(SENDER, pair.receiver, later["series"], "stream", MODE)
    ]


def test_ipv6(archive, pair):
    result = pair.result(sender="2001:db8::1", addresses=("2001:db8::1", "fe80::2%eth0"))
    archive.store(result)
    assert archive.latest("2001:db8::1", pair.receiver) == result


def test_counts_past_32_bits(archive, pair):
    archive.store(pair.result("fail", sent=2**33 + 1, lost=2**32 + 7))
    for run in (archive.latest(SENDER, pair.receiver), *archive.summaries(pair.query())):
        assert (run["packets"]["sent"], run["packets"]["lost"]) == (8589934593, 4294967303)


def test_names_stay_text(archive, pair):
    names = ["Metsähovi", "metsähovi", "天马", "a&b=c+d %41 '\"; --", "*", "x" * 253]
    results = [pair.result(sender=name, series=name, reason=f"{name}\n\0") for name in names]
    store_all(archive, results)
    for name, result in zip(names, results):
        assert list(archive.history(pair.query(sender=name, series=name))) == [result]
    for name in ("", "\udcff", "\0"):
        assert archive.latest(name, pair.receiver) is None


def test_modes_and_directions_stay_apart(archive, pair):
    clean, lossy, ramp, back = store_all(
        archive,
        [
            pair.result(),
            pair.result("fail", lost=32_000, mode=OTHER_MODE),
            pair.result(measurement="ramp", mode=None),
            pair.result(sender=pair.receiver, receiver=SENDER),
        ],
    )
    assert archive.latest(SENDER, pair.receiver, clean["series"]) == clean
    assert archive.latest(pair.receiver, SENDER) == back
    assert list(archive.history(pair.query(mode=OTHER_MODE))) == [lossy]
    assert list(archive.history(pair.query(measurement="ramp"))) == [ramp]
    assert ids(archive.grid(pair.query())) == ids([ramp, clean, lossy])
    assert [one.mode for one in archive.series(pair.query())] == [None, MODE, OTHER_MODE]


def test_runs_of_one_series_in_one_second(archive, pair):
    runs = [pair.result(lost=n, start=START + at) for n, at in enumerate((0.5, 0.1, 0.5, 0.9, 1))]
    store_all(archive, runs)
    assert not any(archive.store(run) for run in runs)
    expected = sorted(runs, key=lambda run: (run["start"], run["id"]), reverse=True)
    assert list(archive.history(pair.query())) == expected
    assert ids(archive.grid(pair.query(until=START + 1))) == [runs[3]["id"]]


def test_paging(archive, pair, monkeypatch):
    monkeypatch.setattr(esmond_api, "PAGE_SIZE", 2)
    monkeypatch.setattr(opensearch, "_LARGEST_PAGE", 2)
    monkeypatch.setattr(opensearch, "_LARGEST_WHOLE_PAGE", 3)
    ages = [*range(15), 86400, 400 * 86400, 4000 * 86400]
    runs = [pair.idle(start=START - age, sender=f"t{age % 3}.example.net") for age in ages]
    store_all(archive, runs[::2] + runs[1::2])
    assert list(archive.history(pair.query())) == runs
    assert ids(archive.summaries(pair.query())) == ids(runs)
    assert ids(archive.summaries(pair.query(limit=7))) == ids(runs[:7])
    assert ids(archive.grid(pair.query())) == ids(runs[:3])


def test_since_is_included_and_until_is_not(archive, pair):
    runs = store_all(archive, [pair.idle(start=START + at) for at in (2.001, 2, 1, 0.999)])
    assert list(archive.history(pair.query(since=START + 1, until=START + 2.001))) == runs[1:3]
    assert list(archive.history(pair.query(since=-1e30, until=1e30))) == runs
    assert list(archive.history(pair.query(since=START + 2, until=START))) == []
    assert archive.latest(SENDER, pair.receiver, since=START + 3) is None


def test_a_run_from_a_fast_clock_is_found(archive, pair):
    ahead = pair.idle(start=time.time() + 5 * 86400)
    archive.store(ahead)
    assert archive.latest(SENDER, pair.receiver) == ahead


def test_a_summary_is_a_valid_result_without_bulk(archive, pair):
    result = pair.result("fail", lost=48_000)
    result["reordering"]["histogram"] = {"low": [1.0], "high": [2.0], "count": [1]}
    archive.store(result)
    (summary,) = archive.summaries(pair.query())
    jsonschema.validate(summary, result_schema())
    assert summary["packets"]["loss"] == 0.3
    assert not any(word in json.dumps(summary) for word in ('"histogram"', '"json"'))


@pytest.mark.slow
def test_a_megabyte(archive, pair):
    soak = pair.result(sent=4_794_877_189, lost=2102, seconds=9500)
    assert len(json.dumps(soak)) > 10**6
    archive.store(soak)
    assert archive.latest(SENDER, pair.receiver) == soak


def test_writers_at_once(archive, pair):
    runs = [pair.result(lost=number, start=START + number // 2) for number in range(4)]
    with ThreadPoolExecutor(6) as pool:
        fresh = list(pool.map(archive.store, [run for run in runs for _ in range(3)]))
    assert fresh.count(True) == len(runs)
    assert sorted(ids(archive.history(pair.query()))) == sorted(ids(runs))


@pytest.mark.parametrize("place", ["sqlite"], indirect=True)
@pytest.mark.parametrize(
    "fault",
    [
        {"schema": 2},
        {"surprise": 1},
        {"throughput": float("nan")},
        {"throughput": 1e39},
        {"throughput": "fast"},
        {"packets": {"sent": 2**63}},
        {"start": "2026-02-30T00:00:00Z"},
        {"start": "9999-01-01T00:00:00Z"},
        {"sender": ""},
        {"arrived": {"ttl": [1.5]}},
        {"arrived": {"ttl": ["1"]}},
        {"arrived": {"ttl": [True]}},
        {"arrived": {"ttl": 1}},
        {"id": "\ud800"},
    ],
    ids=ascii,
)
def test_only_valid_results_get_in(archive, pair, fault):
    with pytest.raises(RunRefused, match="not a udpmon result"):
        archive.store(pair.result(extra=fault))
    assert list(archive.history(Query())) == []


def test_why_finds_a_reroute(place, archive, pair, capsys):
    for hour, (state, via) in enumerate([("pass", "192.0.2.9"), ("fail", "192.0.2.77")]):
        keys = {"route": {"forward": hops(via, "198.51.100.1")}}
        keys["probes"] = {"small": True, "round-trip-ms": 10.0 + 20 * hour}
        archive.store(pair.result(state, start=START + 0.123 + 3600 * hour, extra=keys))
    archive.close()
    assert cli.main(["why", pair.receiver, "--archive", place.location]) == 0
    said = capsys.readouterr().out
    assert "by 192.0.2.9; then by 192.0.2.77" in said and "from 10 ms to 30 ms" in said


def test_a_run_of_several_senders_is_found_under_each(archive, pair):
    """The series' name is cut before the last sender, as a long one is."""
    parts = [{"sender": name, "offered": {"mode": mode}} for name, mode in SEVERAL.items()]
    joint = {
        **pair.result(start=START + 60),
        "series": f"{MODE}+with=b.1f",
        "paths": {"json": parts},
    }
    alone = {**pair.result(start=START), "sender": "c.example"}
    store_all(archive, [joint, alone])

    def found(sender, **more):
        return ids(archive.summaries(Query(sender, pair.receiver, joint=True, **more)))

    assert (found(SENDER), found("c.example")) == (ids([joint]), ids([joint, alone]))
    assert found("c.example", mode=OTHER_MODE) == ids([joint]) == found("c.example", limit=1)
    assert found("d.example") == found("b.example", mode=OTHER_MODE) == []
    assert archive.latest("c.example", pair.receiver) == alone


def test_the_last_conclusive_run_is_found_behind_idle_and_inconclusive_ones(archive, pair):
    states = ["pass", "fail", "inconclusive", "idle", "idle"]
    runs = store_all(archive, [pair.result(s, start=START + n) for n, s in enumerate(states)])
    (resting,) = store_all(archive, [pair.result("idle", mode=OTHER_MODE)])
    cells = [(SENDER, pair.receiver, run["series"]) for run in (runs[0], resting)]
    assert ids(archive.last_conclusive(cells)) == ids(runs[1:2])
    assert archive.last_conclusive([]) == []
