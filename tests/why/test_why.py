"""``udpmon why`` on archives with planted histories."""

import json

import pytest

from support import planted_mesh as planted
from support.meshes import FAST, SLOW, correlator, station, write_list
from support.results import diagnosis_result, failed_result, hops, idle_result, make_result
from udpmon import cli
from udpmon.archive import open_archive, sqlite
from udpmon.base import jsonio

MIDNIGHT = 1_780_012_800  # 2026-05-29
A, B, C, D, E = (f"192.0.2.{n}" for n in range(11, 16))
X, Y = "203.0.113.1", "203.0.113.2"
FAR = "198.51.100.1"
ONSALA, NOTO, TORUN, JIVE = (f"{name}.example.net" for name in ("onsala", "noto", "torun", "jive"))
STATES = {"p": "pass", "w": "warn", "F": "fail", "?": "inconclusive"}


def at(hour):
    return MIDNIGHT + hour * 3600 + 600


def runs(
    letters, via=(A, B, C), first=0, sender=ONSALA, minute=0, mode=SLOW, sent=160_000, **extra
):
    """Hourly runs: p, w, F and ? are verdicts, x was not measured, - is idle, and c cut short."""
    made = []
    for hour, letter in enumerate(letters, first):
        keys = {"start": at(hour) + 60 * minute, "sender": sender, "receiver": JIVE}
        keys.update(series=mode, mode=mode)
        if letter in "x-":
            made.append((failed_result if letter == "x" else idle_result)(**keys))
            continue
        route = {"route": {"forward": hops(*via, FAR)}} if via else {}
        more = {**route, **({"partial": True} if letter == "c" else {}), **extra}
        state = STATES.get(letter, "pass")
        made.append(make_result(state, sent=sent, lost=3200 * (letter == "F"), extra=more, **keys))
    return made


class Why:
    def __init__(self, folder, capsys):
        self.archive, self._capsys, self._end = folder / "runs.sqlite", capsys, 0

    def store(self, *lists):
        with open_archive(str(self.archive)).writing() as db:
            for result in (result for results in lists for result in results):
                sqlite.insert(db, result)
                self._end = max(self._end or "", result["start"])
        return self

    def command(self, *words):
        """As of just after the newest run, unless the words say otherwise."""
        until = ["--until", self._end[:17] + "59Z"] if self._end else []
        status = cli.main(["why", "--archive", str(self.archive), *until, *map(str, words)])
        return (status, *self._capsys.readouterr())

    def text(self, *words):
        status, printed, _ = self.command(*(words or [ONSALA]))
        assert status == 0
        return printed

    def paths(self, *words):
        return json.loads(self.text(*words, "--json"))["paths"]

    def path(self, *words):
        (found,) = self.paths(ONSALA, JIVE, "--series", SLOW, *words)
        return found


@pytest.fixture
def why(tmp_path, capsys):
    return Why(tmp_path, capsys)


def codes(findings):
    return [finding["code"] for finding in findings]


def link(after, before, silent=0):
    return {"kind": "link", "after": after, "before": before, "silent-hops": silent}


def router(address):
    return {"kind": "router", "address": address}


@pytest.mark.slow
def test_a_reroute_and_a_shared_link_in_a_month_of_thirty_stations(why, tmp_path):
    pairs = planted.to_correlators(2)
    planted.fill(why.archive, pairs)
    options = ["--stations", planted.write_stations(tmp_path), "--until", jsonio.utc(planted.END)]
    found = {
        (path["sender"], path["receiver"]): path
        for name in ("S0", "ab")
        for path in why.paths(name, *options)
    }
    behind_link = {pair for pair in pairs if planted.crosses_bad_link(*pair)}
    assert len(found) == len(pairs) and 1 < len(behind_link) < 20
    for pair in pairs:
        path = found[tuple(map(planted.host, pair))]
        rerouted = pair[0] == planted.REROUTED
        if not (rerouted or pair in behind_link):
            assert path["state"] == "pass" and "first-failure" not in path
            continue
        hour = planted.REROUTE_HOUR if rerouted else planted.LINK_HOUR
        assert path["last-pass"]["start"] == jsonio.utc(planted.start_of(hour - 1, *pair))
        assert path["first-failure"]["start"] == jsonio.utc(planted.start_of(hour, *pair))
        (suspect,) = path["mesh"]["suspects"]
        if rerouted:
            assert codes(path["differences"]) == ["rerouted", "round-trip-changed"]
            assert ", ".join(planted.BACKUP) in path["differences"][0]["text"]
            assert link(*planted.BACKUP) in suspect["elements"]
        else:
            assert path["differences"] == []
            assert suspect["elements"] == [link(*map(planted.core, planted.BAD_LINK))]
            sharing = {(one["sender"], one["receiver"]) for one in suspect["paths"]}
            assert sharing == {tuple(map(planted.host, one)) for one in behind_link}
    overview = why.text("S0", *options).split("\n\n")[0]
    assert "paths share the link from 203.0.113.2 to 203.0.113.1." in overview


@pytest.mark.parametrize(
    ("letters", "state", "passed", "failed", "found"),
    [
        ("pppF", "fail", 2, 3, ["failing-since"]),
        ("pp?x-cFF", "fail", 1, 6, ["failing-since", "failures", "runs-between"]),
        ("ppF?xcF", "fail", 1, 2, ["failing-since", "failures"]),
        ("pFwF", "fail", 0, 1, ["failing-since", "failures", "warnings-among-failures"]),
        ("pwwF", "fail", 0, 3, ["failing-since", "runs-between"]),
        ("pFwwwwwwF", "fail", 7, 8, ["failing-since", "only-warned", "failed-before"]),
        ("pFpFppF", "fail", 5, 6, ["failing-since", "failed-before"]),
        ("?FF", "fail", None, 1, ["never-passed", "failures"]),
        ("pFx?", "unknown", 0, 1, ["failing-since", "unjudged-since"]),
        ("ppc", "unknown", None, None, ["last-judged", "unjudged-since"]),
        ("x?-", "unknown", None, None, ["never-judged"]),
        ("pFFp", "pass", None, None, ["last-judged", "failed-lately"]),
        ("ppw", "warn", None, None, ["last-judged"]),
    ],
)
def test_only_conclusive_runs_bound_the_start(why, letters, state, passed, failed, found):
    path = why.store(runs(letters)).path()
    assert (path["state"], codes(path["findings"])) == (state, found)
    for key, hour in (("last-pass", passed), ("first-failure", failed)):
        assert path.get(key, {}).get("start") == (None if hour is None else jsonio.utc(at(hour)))
    assert ("differences" in path) == (passed is not None)
    assert why.text().startswith(f"{state.upper()}  {ONSALA} to {JIVE}")
    assert ("Failing since" in why.text()) == (state == "fail")


def test_the_start_is_a_range(why):
    why.store(runs("p?F", first=12), runs("pF", first=23, sender=NOTO))
    assert "between the runs of 12:10 and 14:10 UTC on 2026-05-29" in why.text()
    assert "between the runs of 2026-05-29 23:10 and 2026-05-30 00:10 UTC" in why.text(NOTO)


def test_an_old_verdict_is_stale_whichever_it_was(why):
    why.store(runs("pF"), runs("pp", sender=NOTO))
    later = ("--until", jsonio.utc(at(5)))
    assert [codes(path["findings"])[-1] for path in why.paths(JIVE, *later)] == ["stale"] * 2
    assert "2 series: 2 unknown" in why.text(JIVE, *later)
    assert "2 series: 1 fail, 1 pass" in why.text(JIVE, *later, "--max-age", "1d")


def test_the_hint_leads_to_a_failure_that_has_ended(why):
    until = why.store(runs("pFFpp")).text().split()[-1]
    assert why.path("--until", until)["failures"] == 2


def test_since_hides_the_last_pass_and_claims_no_start(why):
    path = why.store(runs("pFFF")).path("--since", jsonio.utc(at(2)))
    assert "02:10 UTC or earlier" in path["findings"][0]["text"]


@pytest.mark.parametrize(
    ("passes", "failure", "differences", "remarks"),
    [
        ([(A, B, C)], (A, B, C), [], ["route-same"]),
        ([(A, B, C)], (A, X, C), ["rerouted"], []),
        ([(A, B, C)], (A, B, X, C), ["rerouted"], []),
        ([(A, B, C)], (A, C), ["rerouted"], []),
        ([(A, None, C)], (A, None, None, C), ["rerouted"], []),
        ([(A, B, C)], (A, None, C), [], ["route-alike"]),
        ([(A, B)], (A, B, None), [], ["route-alike"]),
        ([(A, B, None)], (A, B), [], ["route-alike"]),
        ([(A, None, C)], (A, X, C), [], ["route-alike"]),
        ([(A, B, C), (A, None, C)], (A, X, C), ["rerouted"], []),
        ([(A, X, C), (A, B, C)], (A, X, C), [], ["route-varies"]),
        ([(X, B, C), (A, B, Y)], (X, B, Y), [], ["route-varies"]),
        ([(A, X, C), (A, B, C)], (A, Y, C), ["rerouted"], ["route-perhaps-equal-cost"]),
        ([()], (A, B, C), [], ["route-untraced"]),
        ([(A, B, C)], (), [], ["route-untraced"]),
        ([(A, B, C), ()], (A, X, C), ["rerouted"], ["route-of-others"]),
    ],
)
def test_a_route_has_changed_only_if_no_pass_could_have_taken_it(
    why, passes, failure, differences, remarks
):
    why.store(*(runs("p", via, hour) for hour, via in enumerate(passes)), runs("FFFFF", failure, 2))
    path = why.path()
    assert (codes(path["differences"]), codes(path["remarks"])) == (differences, remarks)


def test_a_reroute_names_its_ends_and_counts_the_runs_that_took_it(why):
    why.store(runs("ppp"), runs("FF", (A, X, Y, C), 3), runs("F", first=5))
    (change,) = why.path()["differences"]
    assert f"between {A} and {C}, it went by {B}; then by {X}, {Y}." in change["text"]
    assert [change["values"][key] for key in ("passes", "took", "failures")] == [3, 2, 3]
    assert codes(why.path()["remarks"]) == ["route-few-runs"]


def test_a_trace_that_stops_short_is_no_reroute(why):
    why.store(runs("pp"), runs("F", first=2, route={"forward": hops(A, B, None, None)}))
    (change,) = why.path()["differences"]
    assert (change["code"], change["values"]) == ("trace-stops", {"after": B})


def test_what_else_changed(why):
    def keys(kernel, buffer, back, ttl, limit, **probes):
        return {
            "route": {"forward": hops(A, FAR), "reverse": hops(back, "192.0.2.1")},
            "probes": {"small": True, **{k.replace("_", "-"): v for k, v in probes.items()}},
            "arrived": {"ttl": [ttl], "dscp": [0]},
            "hosts": {"sender": {"kernel": kernel}, "receiver": {"buffer-granted": buffer}},
            "spec": {"json": {"dest": JIVE, "mode": SLOW, "loss-fail": limit}},
        }

    before = keys("5.14.0", 2**26, B, 62, 0.1, full_size=True, round_trip_ms=20.0)
    after = keys("6.1.0", 212992, X, 61, 0.001, largest_size=1472, round_trip_ms=31.0)
    why.store(runs("pp", **before), runs("F", first=2, **after))
    assert [change["text"] for change in why.path()["differences"]][1:] == [
        "The round trip went from 20 ms to 31 ms.",
        "The path's MTU fell: it carried UDP payloads of 8,040 bytes, and then at most 1,472.",
        "Packets arrived with TTL 62, and then with 61.",
        "The sender's kernel went from 5.14.0 to 6.1.0.",
        "The receiver's buffer-granted went from 67108864 to 212992.",
        "The test itself changed: loss-fail went from 0.1 to 0.001.",
    ]
    assert codes(why.path()["differences"])[0] == "rerouted-back"


def test_a_value_that_the_path_has_passed_with_is_no_difference(why):
    for hour, (letter, kernel, ms) in enumerate([("p", "b", 30), ("p", "a", 20), ("F", "b", 31)]):
        keys = {"hosts": {"sender": {"kernel": kernel}}, "probes": {"round-trip-ms": ms}}
        why.store(runs(letter, first=hour, **keys))
    assert why.path()["differences"] == []


def test_a_diagnosis_since_the_first_failure_is_quoted(why):
    def diagnosed(hour, reason):
        return [diagnosis_result(start=at(hour), sender=ONSALA, receiver=JIVE, reason=reason)]

    assert "Diagnosed" not in why.store(runs("pppFF"), diagnosed(1.5, "An old fault.")).text()
    (path,) = why.store(diagnosed(3.5, "A policer.")).paths(ONSALA)
    assert path["diagnosis"]["reasons"] == ["A policer."] and "- A policer." in why.text()


def mesh_of(why, *others, own="ppFFF", via=(A, B, C)):
    """Onsala's evidence, beside other stations' runs."""
    return why.store(runs(own, via), *others).path()["mesh"]


def noto(letters="ppFFF", via=(D, B, C), **keys):
    return runs(letters, via, sender=NOTO, minute=5, **keys)


def torun(letters="ppppp", via=(E, C), **keys):
    return runs(letters, via, sender=TORUN, minute=9, **keys)


def test_what_failing_paths_share_and_no_passing_one_uses(why):
    found = mesh_of(why, noto(), torun())
    (suspect,) = found["suspects"]
    assert suspect["elements"] == [router(B), link(B, C)]
    assert [path["sender"] for path in suspect["paths"]] == [ONSALA, NOTO]
    assert codes(found["remarks"]) == ["mesh-also-leaves"]
    assert f"the sender {ONSALA} and the stretch from {ONSALA} to {B}" in why.text()


def test_a_shared_interface_stands_for_the_link_into_it(why):
    """The two enter the router before B by different interfaces, which answer as A and D."""
    (suspect,) = mesh_of(why, noto(via=(D, B, X)), torun())["suspects"]
    assert f"share the router {B} or the link into it." in suspect["text"]


def test_a_host_that_all_failing_paths_share(why):
    elsewhere = [{**run, "receiver": "bonn.example.net"} for run in noto("ppppp", (D, B, C))]
    for run in elsewhere:
        run["route"] = {"forward": hops(D, B, C, X)}
    (suspect,) = mesh_of(why, noto(), elsewhere)["suspects"]
    assert suspect["elements"] == [link(C, FAR), {"kind": "receiver", "address": JIVE}]


@pytest.mark.parametrize(
    "witness",
    [
        {"sent": 16_000},
        {"mode": f"{SLOW}+tos=184"},
        {"mode": f"{SLOW}+bidirectional"},
        {"offered": {"packet-size": 1452, "wire-rate": 2e9}},
        {"packets": {"sent": 100, "received": 98, "lost": 2, "loss": 0.02}},
        {"packets": {"sent": 100}},
        {"letters": "pp"},
        {"letters": "pp?xc"},
        {"letters": "ppwww"},
        {"letters": "ppFpp"},
    ],
)
def test_a_path_that_could_have_missed_the_fault_clears_nothing(why, witness):
    found = mesh_of(why, torun(via=(E, B, C), **witness))
    assert (found["passing-paths"], found["suspects"]) == (0, [])
    assert codes(found["remarks"]) == ["mesh-says-nothing"]


def test_a_faster_mode_on_the_same_path_clears_all_of_it(why):
    found = mesh_of(why, runs("ppppp", minute=5, mode=FAST, sent=640_000))
    assert (found["suspects"], codes(found["remarks"])) == ([], ["mesh-clears-all"])


def test_with_no_passing_path_nothing_is_ruled_out(why):
    (suspect,) = mesh_of(why, noto())["suspects"]
    assert "nothing can be ruled out" in suspect["text"]


def test_a_path_that_failed_while_ours_passed_has_a_fault_of_its_own(why):
    (suspect,) = mesh_of(why, noto("FFFFF"), torun())["suspects"]
    assert len(suspect["paths"]) == 1 and link(A, B) in suspect["elements"]


def test_a_reroute_onto_a_link_that_was_already_bad(why):
    found = mesh_of(why, runs("FFF", first=2), noto("FFFFF"), torun(), own="pp", via=(A, X, C))
    assert found["suspects"][0]["elements"] == [router(B), link(B, C)]


@pytest.mark.parametrize(
    ("via", "unsure"), [((E, None, C), True), ((), True), ((None, E, C), False)]
)
def test_a_passing_path_may_hide_the_suspect_in_a_silent_hop(why, via, unsure):
    found = mesh_of(why, noto(), torun(via=via))
    assert ("mesh-may-cross" in codes(found["remarks"])) == unsure


def test_silent_hops_widen_a_link_to_a_stretch(why):
    found = mesh_of(why, noto(via=(D, B, X, C)), torun(), via=(A, B, None, C))
    assert found["suspects"][0]["elements"] == [router(B), link(B, C, silent=1)]
    assert f"the stretch from the link into {B} as far as {C}" in found["suspects"][0]["text"]
    assert "mesh-silent-hops" in codes(found["remarks"])


@pytest.mark.parametrize(("own", "doubted"), [("ppFFF", False), ("pppF", True), ("FpFFF", True)])
def test_a_fault_that_may_come_and_go_weakens_the_passing_paths(why, own, doubted):
    found = mesh_of(why, torun(), own=own)
    assert ("mesh-fault-may-come-and-go" in codes(found["remarks"])) == doubted


def test_names_codes_and_hosts(why, tmp_path):
    circuit = station("Onsala", code="On", host="ps.example.net", circuit_address=ONSALA)
    listed = ["--stations", write_list(tmp_path, circuit, station("Noto"), correlator("JIVE"))]
    why.store(runs("pF"), noto("pp"))
    for word in ("Onsala", "ON", f"{ONSALA.upper()}.", "ps.example.net"):
        assert why.text(word, *listed).startswith("FAIL  Onsala to JIVE")
    assert [path["sender-name"] for path in why.paths("jive", *listed)] == ["Onsala", "Noto"]
    assert [path["sender"] for path in why.paths("JIVE", "noto", *listed)] == [NOTO]
    assert "did you mean 'Onsala'" in why.command("Onsola", *listed)[2]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["Onsala"], 2, "add --stations"),
        ([""], 2, "no host in the archive"),
        ([ONSALA, "--stations", "absent.yaml"], 2, "absent.yaml"),
        ([ONSALA, "--max-age", "0s"], 2, "--max-age"),
        ([ONSALA, "--mode", FAST], 3, f"no run of {ONSALA} that matches"),
        ([ONSALA, NOTO], 3, f"no run between {ONSALA} and {NOTO}"),
    ],
)
def test_bad_input(why, words, status, message):
    found, printed, said = why.store(runs("p"), noto("p")).command(*words)
    assert (found, printed) == (status, "") and message in said


def test_archived_text_cannot_drive_the_terminal(why):
    before, after = ({"hosts": {"sender": {"kernel": name}}} for name in ("a", "\x1b[2J"))
    assert "\x1b" not in why.store(runs("p", **before), runs("F", first=1, **after)).text()
