"""Grafana: dashboards on perfSONAR's OpenSearch data source, and entries for its agent."""
