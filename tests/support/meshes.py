"""Station lists for tests."""

from pathlib import Path

import yaml

EXAMPLES = Path(__file__).resolve().parents[2] / "mesh-configs"
EXAMPLE_LISTS = sorted(EXAMPLES.glob("*/stations.*"))
ESMOND = "https://archive.example.net/esmond/perfsonar/archive/"
SLOW, FAST = "VDIF_8000-1024-16-2", "VDIF_8000-4096-32-2"


def station(name, role="telescope", **keys):
    modes = {} if role == "correlator" else {"modes": [SLOW]}
    keys = {key.replace("_", "-"): value for key, value in keys.items()}
    return {"name": name, "role": role, "host": f"{name.lower()}.example.net", **modes, **keys}


def correlator(name="Corr", **keys):
    return station(name, "correlator", **keys)


def day(number, length=1, **keys):
    """A window of whole days in March 2027."""
    return {
        "start": f"2027-03-{number:02} 00:00",
        "end": f"2027-03-{number + length:02} 00:00",
        **keys,
    }


def write_list(folder, *stations, **settings):
    settings = {
        key.replace("_", "-"): value for key, value in {"esmond": ESMOND, **settings}.items()
    }
    path = folder / "stations.yaml"
    path.write_text(yaml.safe_dump({**settings, "stations": list(stations)}, sort_keys=False))
    return path
