"""A month of a 30-station mesh's hourly results, with a reroute and a shared bad link planted.

Each station reaches a national router, one of five in a ring, and so the other stations. A station
has two equal-cost uplinks, one router never answers, and any other misses a probe now and then.
"""

import random
import zlib

from support.meshes import SLOW, correlator, station, write_list
from support.results import CODES, hops
from support.shapes import REAL
from udpmon.archive import open_archive, sqlite
from udpmon.archive.runs import summarize, summary_keys
from udpmon.base import jsonio

STATIONS, CORES, HOURS = 30, 5, 720
END = 1_780_000_000 // 3600 * 3600
SILENT_CORE = 4
# From this hour, the link from core 1 to core 0 loses packets.
LINK_HOUR, BAD_LINK = 500, (1, 0)
# From this hour, the station's packets leave by a backup provider, which loses some.
REROUTE_HOUR, REROUTED, BACKUP = 600, 8, ("203.0.113.201", "203.0.113.202")


def host(number):
    return f"s{number}.example.net"


def address(number):
    return f"198.18.{number}.1"


def core(number):
    return f"203.0.113.{number + 1}"


def cores_between(sender, receiver):
    """The shorter way round the ring."""
    here, there = sender % CORES, receiver % CORES
    step = 1 if (there - here) % CORES <= CORES // 2 else -1
    found = [here]
    while found[-1] != there:
        found.append((found[-1] + step) % CORES)
    return found


def crosses_bad_link(sender, receiver):
    cores = cores_between(sender, receiver)
    return BAD_LINK in zip(cores, cores[1:])


def start_of(hour, sender, receiver):
    return END - (HOURS - hour) * 3600 + (sender * STATIONS + receiver) * 3


def to_correlators(count):
    """The first stations are the correlators."""
    return [(one, other) for one in range(count, STATIONS) for other in range(count)]


def all_pairs():
    return [(one, other) for one in range(STATIONS) for other in range(STATIONS) if one != other]


def write_stations(folder):
    listed = [station(f"S{n}", code=f"{chr(65 + n // 26)}{chr(97 + n % 26)}") for n in range(1, 30)]
    return write_list(folder, correlator("S0"), *listed)


def fill(path, pairs):
    """Runs near a fault's start are made from a real 15 kB result. The rest have fewer keys."""
    whole = REAL["stream-pass"]
    small = {key: whole[key] for key in ("probes", "hosts", *summary_keys()) if key in whole}
    chance, stored = random.Random(1), {}
    with open_archive(str(path)).writing() as db:
        db.execute("PRAGMA cache_size = -500000")
        for hour in range(HOURS):
            near = any(-30 < hour - event < 2 for event in (LINK_HOUR, REROUTE_HOUR, HOURS))
            for pair in pairs:
                start = start_of(hour, *pair)
                names = {"id": f"{start:036}", "start": jsonio.utc(start)}
                kind = (*pair, *_planted(hour, *pair), hour % 4)
                if (near, kind) in stored:
                    _copy(db, *stored[near, kind], names, start)
                    continue
                template = whole if near else small
                result = {**template, **_run(*kind, template, chance), **names}
                sqlite.insert(db, result)
                (key,) = db.execute(
                    "SELECT key FROM series WHERE sender = ? AND receiver = ?", [*map(host, pair)]
                ).fetchone()
                stored[near, kind] = key, _unnamed(summarize(result)), _unnamed(result)


def _unnamed(run):
    """JSON without its opening brace, id and start."""
    return jsonio.dumps({key: run[key] for key in run if key not in ("id", "start")})[1:]


def _copy(db, key, summary, result, names, start):
    """Store a run like an earlier one, ten times faster than sqlite.insert would."""
    head = jsonio.dumps(names)[:-1] + ", "
    row = (key, start * 10**6, names["id"], head + summary)
    db.execute("INSERT INTO runs VALUES (?, ?, ?, ?)", row)
    packed = zlib.compress((head + result).encode(), 1)
    db.execute("INSERT INTO results VALUES (?, ?)", (names["id"], packed))


def _planted(hour, sender, receiver):
    """The verdict, and whether the route is the backup."""
    rerouted = sender == REROUTED and hour >= REROUTE_HOUR
    if hour % 97 == (sender + receiver) % 9:
        return "inconclusive", rerouted
    fails = rerouted or (hour >= LINK_HOUR and crosses_bad_link(sender, receiver))
    return "fail" if fails else "pass", rerouted


def _run(sender, receiver, state, rerouted, turn, template, chance):
    sent = template["packets"]["sent"]
    lost = sent // 50 * (state == "fail")
    round_trip_ms = 4.0 * len(cores_between(sender, receiver)) + 9 * rerouted + chance.random() / 2
    return {
        "sender": host(sender),
        "receiver": host(receiver),
        "series": SLOW,
        "verdict": {"state": state, "code": CODES[state], "reasons": [f"The verdict is {state}."]},
        "packets": {"sent": sent, "received": sent - lost, "lost": lost, "loss": lost / sent},
        "probes": {**template["probes"], "round-trip-ms": round_trip_ms},
        "hosts": {
            end: {**template["hosts"][end], "address": address(number)}
            for end, number in (("sender", sender), ("receiver", receiver))
        },
        "route": {
            "forward": _route(sender, receiver, rerouted, turn, chance),
            "reverse": _route(receiver, sender, False, turn, chance),
        },
    }


def _route(sender, receiver, rerouted, turn, chance):
    routers = [
        f"198.18.{sender}.254",
        *(BACKUP if rerouted else [f"198.19.{sender}.{1 + turn % 2}"]),
        *(core(n) if n != SILENT_CORE else None for n in cores_between(sender, receiver)),
        f"198.19.{receiver}.9",
        f"198.18.{receiver}.253",
    ]
    return hops(*(one if chance.random() > 0.02 else None for one in routers), address(receiver))
