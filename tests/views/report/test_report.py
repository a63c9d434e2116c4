"""``udpmon report``, and what its plots draw."""

import json
import re
import shlex
from xml.etree import ElementTree

import pytest

from support.participants import spec_of
from support.results import failed_result, idle_result, make_result
from support.shapes import REAL, with_every_key
from support.simulated import Path, Run
from udpmon import cli
from udpmon.model.options import cli_to_spec

pytest.importorskip("matplotlib", reason="the site extra is not installed")

from matplotlib.figure import Figure

from udpmon.views.report import article, plots


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    """Runs the command on a file of this content; gives its status and its messages."""
    monkeypatch.chdir(tmp_path)

    def run(content, *words):
        text = content if isinstance(content, str) else json.dumps(content)
        (tmp_path / "in.json").write_text(text)
        return cli.main(["report", "in.json", *words]), capsys.readouterr().err

    return run


def drawn(result, name):
    """The lines of a plot, by label, as lists of points."""
    axes = Figure().add_subplot()
    plots.suitable(result)[name].draw(axes, result)
    return axes, {line.get_label(): line.get_xydata().tolist() for line in axes.lines}


def step(size, spacing_us, wire_rate):
    offered = {"packet-size": size, "spacing-us": spacing_us}
    return {
        "offered": {**offered, "wire-rate": (size + 66) * 8e6 / spacing_us},
        "wire-rate": wire_rate,
    }


def test_a_report_stands_alone_and_leads_with_the_verdict(tmp_path, report):
    assert report(make_result("fail", lost=800, reason="Call the NOC."), "--out", "r.html")[0] == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    parts = (
        "Call the NOC.",
        "<img",
        "Summary</h2>",
        "Hosts</h2>",
        "<code>pscheduler task udpmon --source",
    )
    assert sorted(parts, key=page.index) == list(parts)
    assert {address[:5] for address in re.findall(r'(?:src|href)="([^"]*)', page)} == {"data:"}
    assert not re.search(r"<script|<link|@import|url\(", page)


def test_several_runs_measured_or_not(tmp_path, report):
    results = [failed_result("No answer."), idle_result()]
    assert report("\n".join(map(json.dumps, results)), "--out", "r.html")[0] == 0
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert page.count("<article") == 2 and "Report of 2 runs" in page
    assert "No answer." in page and "<img" not in page


def test_one_plot_as_an_image_says_which_run_it_shows(tmp_path, report):
    assert report(make_result(), "--out", "p.PNG")[0] == 0
    assert (tmp_path / "p.PNG").read_bytes().startswith(b"\x89PNG")
    assert report(make_result(), "--plot", "gaps", "--out", "p.svg")[0] == 0
    words = " ".join(ElementTree.parse(tmp_path / "p.svg").getroot().itertext())
    assert "Inter-arrival times" in words and "telescope.example.net" in words


@pytest.mark.parametrize(
    ("content", "words", "message"),
    [
        ("Verdict: PASS", ["--out", "r.html"], "in.json: not JSON"),
        ({"schema": 1}, ["--out", "r.html"], "in.json: not a udpmon result"),
        ([], ["--out", "r.html"], "1 to 100 runs, not 0"),
        (make_result(), ["absent.json", "--out", "r.html"], "absent.json: No such file"),
        (make_result(), ["--out", "in.json"], "must end in .html"),
        (make_result(), ["--out", "r.html", "--plot", "rate"], ".png or .svg for a plot"),
        (make_result(), ["--out", "p.png", "--plot", "ramp"], "choose from rate, loss, gaps"),
        ([make_result()] * 2, ["--out", "p.png"], "one run, not 2"),
        (idle_result(), ["--out", "p.png"], "nothing to plot"),
        (idle_result(), ["--out", "absent/r.html"], "absent/r.html"),
    ],
)
def test_bad_input(tmp_path, report, content, words, message):
    status, said = report(content, *words)
    assert status == 2 and message in said
    assert [path.name for path in tmp_path.iterdir()] == ["in.json"]


def test_the_commands_repeat_the_spec():
    spec = {"schema": 1, "dest": "b.example.net", "dest-node": "m.example.net"}
    spec["reservation"] = {"id": "it's; $(this)"}
    task, direct = article.article(make_result(extra={"spec": {"json": spec}})).commands
    assert cli_to_spec(shlex.split(task.text)[3:]) == spec
    del spec["dest-node"]
    assert cli_to_spec(shlex.split(direct.text)[2:]) == spec


def test_loss_is_drawn_in_per_cent_with_outages_marked():
    outage = {"offset-s": 4.0, "duration-ms": 500.0}
    _, lines = drawn(make_result(lost=48_000, extra={"outages": {"json": [outage]}}), "loss")
    assert [x for x, _ in lines.pop("Outage")] == [4.25]
    assert {y for points in lines.values() for _, y in points} == {30.0}


def test_gaps_are_counted_on_a_log_scale():
    axes, lines = drawn(make_result(), "gaps")
    assert axes.get_yscale() == "log"
    assert lines["Planned spacing"][0][0] == 62.5


def test_the_bin_that_takes_all_longer_gaps_is_not_drawn_to_scale():
    histogram = {"low": [61, 62, 250], "high": [62, 63, 40_000], "count": [5, 900, 7]}
    axes, _ = drawn(make_result(extra={"gaps": {"histogram": histogram}}), "gaps")
    assert axes.get_xlim()[1] < 300
    assert "All longer, to 40,000 µs" in axes.get_legend_handles_labels()[1]


def test_a_sweep_has_a_curve_for_each_size_and_the_ideal():
    steps = [step(8972, 144.0, 5e8), step(1472, 10.0, 9e8), step(8972, 36.0, 9.9e8)]
    result = make_result(measurement="sweep", extra={"steps": {"json": steps}})
    del result["steps"]["json"][1]["offered"]["wire-rate"]
    _, lines = drawn(result, "sweep-rate")
    assert lines["8,972 B"] == [[36, 990], [144, 500]]
    assert lines["1,472 B"] == [[10, 900]]
    assert [y for _, y in lines["Ideal"]] == pytest.approx(
        [9038 * 8 / x for x, _ in lines["Ideal"]]
    )


def test_the_latency_fit_is_drawn_in_microseconds():
    sizes = [{"packet-size": size, "min-us": 100 + size * 0.008} for size in (64, 1000)]
    latency = {"json": sizes, "slope-ns-per-byte": 8.0, "intercept-us": 100.0}
    _, lines = drawn(make_result(measurement="latency", extra={"latency": latency}), "latency")
    assert lines["Fit: 8 ns/byte"] == [[0, 100], [1000, 108]]


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("number", [0.0, 0.25])
def test_every_plot_takes_flat_and_empty_figures(number):
    seen = set()
    for measurement in ("sweep", "ramp"):
        result = with_every_key(number=number, measurement=measurement)
        for name, plot in plots.suitable(result).items():
            assert name in seen or plot.image(result, "svg").endswith(b"</svg>\n")
            seen.add(name)
    assert len(seen) == len(plots.PLOTS) - (0 if number else 3), "no sweep has a spacing of 0"


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("name", REAL)
def test_a_real_result_gets_the_plots_of_its_measurement(name):
    result = REAL[name]
    wanted = {"stream": "rate", "sweep": "sweep-rate", "ramp": "ramp", "latency": "latency"}
    suitable = plots.suitable(result)
    measured = bool(result.get("packets", {}).get("sent") or "latency" in result)
    assert (wanted[result["measurement"]] in suitable) == measured
    for plot in suitable:
        assert drawn(result, plot)[0].has_data()


def test_a_ramps_gaps_are_marked_with_the_spacing_of_their_own_step():
    result = Run(spec_of(measurement="ramp", bandwidth=10**7), Path(rate=4e6, bucket=0.01)).result
    result["gaps"]["histogram"] = {"low": [100.0], "high": [4000.0], "count": [100]}
    (marked, _), _ = drawn(result, "gaps")[1]["Planned spacing"]
    assert marked == pytest.approx(result["gaps"]["mean-us"], rel=1e-3)
    assert marked > 2 * result["offered"]["spacing-us"]
