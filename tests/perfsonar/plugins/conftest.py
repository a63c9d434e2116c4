import pytest


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """A folder with the default policy and no hold, whatever this host has."""
    (tmp_path / "policy.json").write_text("{}")
    monkeypatch.setenv("UDPMON_POLICY", str(tmp_path / "policy.json"))
    monkeypatch.setenv("UDPMON_HOLD", str(tmp_path / "hold.json"))
    return tmp_path
