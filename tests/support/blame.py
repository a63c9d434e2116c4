"""A stream that even an emulated host can send, and checks of whom its result blames."""

PACKETS = 1500
STREAM = ["--packet-size", "1000", "--spacing", "2000", "--count", str(PACKETS)]  # 4 Mbit/s
TOO_SLOW = 1e6  # bit/s


def _summary(result):
    return {key: result.get(key) for key in ("verdict", "packets", "loss-location", "error")}


def assert_clean(result):
    assert result["verdict"]["state"] != "fail", _summary(result)
    assert result["packets"]["received"] == result["packets"]["sent"] > PACKETS / 3, _summary(
        result
    )


def assert_the_path_s(result, dropped):
    assert result["verdict"]["state"] == "fail", _summary(result)
    assert result["packets"]["lost"] == dropped, _summary(result)
    assert result["loss-location"]["path"] > dropped / 2, _summary(result)


def assert_a_port_s(result, end):
    """The excuse must be the counter of the sender's or receiver's port, and not just bursts."""
    assert result["hosts"][end]["interface-drops"] > 0, _summary(result)
    assert result["verdict"]["state"] == "inconclusive", _summary(result)
    assert result["packets"]["lost"] > PACKETS / 100, _summary(result)
    assert result["loss-location"]["path"] == 0, _summary(result)
