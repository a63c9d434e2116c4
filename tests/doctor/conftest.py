import pytest

from support.fakehost import FakeHost


@pytest.fixture
def host(tmp_path):
    return FakeHost(tmp_path / "root")


@pytest.fixture(autouse=True)
def own_files(tmp_path, monkeypatch):
    """Keeps this machine's policy and credentials out of every test."""
    for variable, name in (("POLICY", "policy.json"), ("ARCHIVE_CONFIG", "archives.json")):
        (tmp_path / name).write_text("{}")
        monkeypatch.setenv(f"UDPMON_{variable}", str(tmp_path / name))
