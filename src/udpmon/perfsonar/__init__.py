"""All that faces perfSONAR: the plugins, pSConfig, MaDDash and Grafana."""
