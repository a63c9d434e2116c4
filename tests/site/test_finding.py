"""The ways from one run to others."""

import pytest

from support.meshes import FAST, SLOW
from support.pages import link, listed
from support.results import both_ways, diagnosis_result
from support.site import JIVE, NOTO, ONSALA, run_of, store, words
from udpmon.site.views import listing

PAIR = f"/pair?sender={ONSALA}&receiver={JIVE}"
HOUR, DAY = 3600, 86400


@pytest.mark.parametrize(("text", "way"), [("Previous run", 1), ("Next run", -1)])
def test_stepping_visits_each_run_of_the_series_in_order(tmp_path, open_site, text, way):
    runs = [run_of(age_s=age) for age in (9, HOUR, HOUR + 0.01, 2 * DAY, 400 * DAY, 400 * DAY + 5)]
    runs[3:4] = [{**runs[3], "id": f"same-start-{number}"} for number in (2, 1)]
    store(tmp_path, *runs, run_of(age_s=600, mode=FAST), run_of(age_s=600, sender=NOTO))
    wanted = [f"/run/{run['id']}" for run in runs][::way]
    client, visited = open_site(), wanted[:1]
    while visited[-1] and len(visited) < 20:
        visited.append(link(client.get(visited[-1]), text))
    assert visited == [*wanted, None]


def test_a_slot_leads_to_its_own_runs(tmp_path, open_site):
    together = [run_of(state, 2 * DAY + n * 60) for n, state in enumerate(["pass", "fail", "warn"])]
    alone, other_mode = run_of("warn", 6 * DAY), run_of(age_s=2 * DAY + 30, mode=FAST)
    store(tmp_path, *together, alone, other_mode, run_of())
    client = open_site()
    chart = client.get(f"{PAIR}&series={SLOW}")
    runs = client.get(link(chart, "the worst of 3 runs"))
    assert listed(runs) == [run["id"] for run in together]
    assert link(chart, "Warn, ") == f"/run/{alone['id']}"


def test_a_pair_leads_to_its_latest_diagnosis(tmp_path, open_site):
    ends = {"sender": ONSALA, "receiver": JIVE}
    older, latest = (diagnosis_result(start=1.78e9 + n, reason="At hop 3.", **ends) for n in (0, 9))
    store(tmp_path, run_of("fail"), older, latest)
    client = open_site()
    page = client.get(PAIR)
    assert link(page, "Diagnosis of") == f"/run/{latest['id']}" and "At hop 3." in words(page)
    assert listed(client.get("/runs?measurement=diagnose")) == [latest["id"], older["id"]]


def test_paging_keeps_both_directions_of_a_run(tmp_path, open_site, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_RUNS", 3)
    back = run_of(sender=JIVE, receiver=ONSALA)
    runs = [both_ways(run_of(age_s=n), back) for n in (1, 2, 3)]
    store(tmp_path, *runs)
    client = open_site()
    first = client.get("/runs")
    seen = listed(first) + listed(client.get(link(first, "Older runs")))
    assert seen == [run["id"] for run in runs for _ in "ab"]
