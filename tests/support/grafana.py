"""Sends a dashboard's query to OpenSearch the way Grafana's data source (2.34) does."""

import re

import requests


def search(url, target, since_s, now, variables=None):
    """The reply to one target, for a dashboard that shows the last ``since_s`` seconds."""
    query = re.sub(r"\$(\w+)", lambda name: _escaped(variables[name[1]]), target["query"])
    shown = {"gte": int((now - since_s) * 1000), "lte": int(now * 1000), "format": "epoch_millis"}
    filters = [
        {"range": {target["timeField"]: shown}},
        {"query_string": {"query": query, "analyze_wildcard": True}},
    ]
    body = {"size": 0, "query": {"bool": {"filter": filters}}}
    (metric,) = target["metrics"]
    if metric["type"] == "raw_data":
        body["size"] = int(metric["settings"]["size"])
        body["sort"] = [{target["timeField"]: metric["settings"]["order"]}]
    else:
        figure = {"field": metric["field"], **metric.get("settings", {})}
        aggregations = {metric["id"]: {metric["type"]: figure}}
        for bucket in reversed(target["bucketAggs"]):
            aggregations = {bucket["id"]: {**_bucket(bucket), "aggs": aggregations}}
        body["aggs"] = aggregations
    reply = requests.post(f"{url}/_search", json=body, timeout=60)
    assert reply.ok and not reply.json()["_shards"]["failed"], reply.text
    return reply.json()


def rows(target, reply):
    """The table that a panel gets: each bucket's keys, then its figure."""

    def walk(node, buckets):
        if not buckets:
            yield (node[target["metrics"][0]["id"]]["value"],)
            return
        for found in node[buckets[0]["id"]]["buckets"]:
            yield from ((found["key"], *rest) for rest in walk(found, buckets[1:]))

    return list(walk(reply["aggregations"], target["bucketAggs"]))


def _bucket(bucket):
    settings = bucket["settings"]
    common = {"field": bucket["field"], "min_doc_count": int(settings["min_doc_count"])}
    if bucket["type"] == "date_histogram":
        return {"date_histogram": {**common, "fixed_interval": "10m"}}
    order = {settings["orderBy"].replace("_term", "_key"): settings["order"]}
    return {"terms": {**common, "size": int(settings["size"]) or 500, "order": order}}


def _escaped(value):
    return re.sub(r'([!*+\-=<>\s&|()\[\]{}^~?:\\/"])', r"\\\1", value)
