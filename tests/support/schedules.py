"""Writes VEX schedules."""

import time

FUTURE = "2099y075d13h00m00s"
FUTURE_UTC = "2099-03-16T13:00:00Z"


def setup(name, channels=4, sample_rate="4 Ms/sec", bits=("sign", "mag"), frame="VDIF1032"):
    """The $FREQ and $TRACKS of VEX 1.5, with each channel 2 MHz wide."""
    links = [f"&CH{number:02}" for number in range(1, channels + 1)]
    freq = [
        f"chan_def = : 4980.00 MHz : U : 2.00 MHz : {link} : &BBC01 : &NoCal;" for link in links
    ]
    freq += [f"sample_rate = {sample_rate};"] if sample_rate else []
    tracks = [f"fanout_def = : {link} : {bit} : 1 : 2;" for link in links for bit in bits]
    tracks += [f"track_frame_format = {frame};"] if frame else []
    lines = ["$FREQ;", f"def {name};", *freq, "enddef;", "$TRACKS;", f"def {name};", *tracks]
    return "\n".join([*lines, "enddef;"])


def scan(name, stations, start=FUTURE, mode="main", seconds=600):
    rows = [f"station = {code} : 0 sec : {seconds} sec : 0.0 GB : : &n : 1;" for code in stations]
    head = [f"scan {name};", f"start = {start}; mode = {mode}; source = 3C84;"]
    return "\n".join([*head, *rows, "endscan;"])


def schedule(stations, scans=None, more=""):
    """`stations` has, for each code, the keywords of its `setup` in the mode "main"."""
    refs = [f"ref ${block} = of{code}:{code};" for code in stations for block in ("FREQ", "TRACKS")]
    lines = [
        "VEX_rev = 1.5;",
        "$GLOBAL;\nref $EXPER = trial;",
        "$EXPER;\ndef trial;\nexper_name = TRIAL;\nenddef;",
        "$MODE;\ndef main;",
        *refs,
        "enddef;\n$STATION;",
        *(f"def {code};\nenddef;" for code in stations),
        *(setup(f"of{code}", **keywords) for code, keywords in stations.items()),
        more,
        "$SCHED;",
        *(scans or [scan("No0001", stations)]),
    ]
    return "\n".join(lines) + "\n"


def epoch(unix):
    return time.strftime("%Yy%jd%Hh%Mm%Ss", time.gmtime(unix))


def write(folder, stations, name="trial.vex", **more):
    path = folder / name
    path.write_text(schedule(stations, **more))
    return path
