"""``python -m udpmon.demo``: real runs on loopback, to show what udpmon does."""
