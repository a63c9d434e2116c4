"""Where a mesh's runs go, as pScheduler archives. None of them holds a secret."""

from __future__ import annotations

from urllib.parse import urlsplit

from udpmon.base.jsonio import Json
from udpmon.network.model import Settings

_SCHEDULER = "{% scheduled_by_address %}"
# The http archiver gives up at once unless it is told otherwise; vlbi tries for a day.
_RETRY_POLICY = [{"attempts": 5, "wait": "PT1M"}, {"attempts": 48, "wait": "PT30M"}]


def of_udpmon(settings: Settings, observer: str = _SCHEDULER) -> dict[str, Json]:
    """The archives of udpmon runs by name; the first is the one that MaDDash reads."""
    found = {}
    for backend, url in settings.archives.items():
        if backend == "logstash":
            found[backend] = _logstash(url, observer)
        elif backend != "opensearch" or "logstash" not in settings.archives:
            data = {"backend": backend, **({"url": url} if url else {})}
            found[backend] = {"archiver": "vlbi", "data": data}
    return found


def of_companions(settings: Settings) -> dict[str, Json]:
    found = {}
    if "esmond" in settings.archives:
        data = {"url": settings.archives["esmond"], "measurement-agent": _SCHEDULER}
        found["esmond-stock"] = {"archiver": "esmond", "data": data}
    if "logstash" in settings.archives:
        found["logstash"] = _logstash(settings.archives["logstash"], _SCHEDULER)
    return found


def hints(settings: Settings, name: str) -> Json:
    """An archive's _meta: where the dashboards read what it writes."""
    opensearch = opensearch_url(settings)
    if name == "logstash":
        found = {"esmond_url": esmond_url(settings), "udpmon-url": opensearch}
        named = "opensearch" in settings.archives
        return {**found, **({"grafana-datasource-url": opensearch} if named else {})}
    return {"grafana-datasource-url": opensearch} if name == "opensearch" else {}


def for_failed_runs(settings: Settings, host: str) -> dict[str, Json]:
    """A sender's default archives. A template cannot ask for failed runs: the MaDDash
    agent rejects the key."""
    archives = of_udpmon(settings, host)
    # In a task this key needs schema 2, but pScheduler ignores a default that states it.
    return {name: {**one, "runs": "failed"} for name, one in archives.items()}


def opensearch_url(settings: Settings) -> str | None:
    return settings.archives.get("opensearch") or _beside_logstash(settings, "/opensearch")


def esmond_url(settings: Settings) -> str | None:
    """Where the stock checks and graphs read: esmond, or perfSONAR 5's stand-in for it."""
    stand_in = _beside_logstash(settings, "/esmond/perfsonar/archive/")
    return settings.archives.get("esmond") or stand_in


def check_url(settings: Settings) -> str | None:
    """Where 'udpmon check' reads."""
    return settings.archives.get("esmond") or opensearch_url(settings)


def _beside_logstash(settings: Settings, path: str) -> str | None:
    url = settings.archives.get("logstash")
    return urlsplit(url)._replace(path=path).geturl() if url else None


def _logstash(url: str, observer: str) -> Json:
    headers = {"x-ps-observer": observer, "content-type": "application/json"}
    data = {"schema": 3, "_url": url, "op": "put", "_headers": headers}
    return {"archiver": "http", "data": {**data, "retry-policy": _RETRY_POLICY}}
