import pytest

from support.live import wait_for
from support.task_api import TASK, task_api
from udpmon.perfsonar import cancel


@pytest.fixture
def api(tmp_path, monkeypatch):
    monkeypatch.setattr(cancel, "POLL_SECONDS", 0.01)
    monkeypatch.setattr(cancel.signal, "signal", lambda *_: None)
    with task_api(tmp_path) as server:
        monkeypatch.setenv("PSCHEDULER_LOCALHOST", server.host)
        yield server


def test_only_a_disabled_task_stops_the_run(api):
    stop = cancel.watch(TASK)
    for reply in (b"Not found", b"[]", b'{"detail": {}}', b'{"detail": {"enabled": true}}'):
        api.reply = reply
        api.await_requests(3)
        assert stop() is None
    api.cancel()
    wait_for(stop)
    assert stop() == "The task was cancelled."
    assert set(api.paths) == {f"/pscheduler/tasks/{TASK}?detail=true"}
