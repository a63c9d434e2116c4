"""The order of a round's runs, on a simulated clock."""

import heapq
import random
from collections import Counter

import pytest

from support.meshes import FAST, SLOW, correlator, station, write_list
from udpmon.network import stations
from udpmon.rounds.rota import Rota, Turn

MESHES = {
    "30 by 3": [*(station(f"T{n}") for n in range(30)), *(correlator(f"C{n}") for n in range(3))],
    "5 by 5": [*(station(f"T{n}") for n in range(5)), *(correlator(f"C{n}") for n in range(5))],
    "each with each": [station(f"B{n}", "both") for n in range(12)],
    "a busy sender listed last": [
        *(station(f"T{n}", sends_to=[f"C{n % 3}"]) for n in range(12)),
        station("Last", modes=[SLOW, FAST, "VDIF_8000-2048-16-2"]),
        *(correlator(f"C{n}") for n in range(3)),
    ],
}


@pytest.mark.parametrize("name", MESHES)
def test_no_host_is_in_two_runs_and_the_busiest_sets_the_length(tmp_path, name):
    cells = list(stations.load(write_list(tmp_path, *MESHES[name])).cells())
    rota, chance = Rota(Turn(cell, cell.spec) for cell in cells), random.Random(1)
    now, running, made, free_at, busy_s = 0.0, [], [], Counter(), Counter()
    while rota.waiting or running:
        for turn in rota.take(now):
            seconds = chance.uniform(30, 32)
            for end in (turn.cell.path.sender.name, turn.cell.path.receiver.name):
                assert free_at[end] <= now
                free_at[end] = now + seconds
                busy_s[end] += seconds
            made.append(turn.cell.key)
            heapq.heappush(running, (now + seconds, len(made), turn))
        now, _, turn = heapq.heappop(running)
        rota.release(turn)
    assert sorted(made) == sorted(cell.key for cell in cells)
    assert now <= 1.2 * max(busy_s.values())
