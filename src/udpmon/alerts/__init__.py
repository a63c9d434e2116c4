"""How a whole mesh stands, for Prometheus and Nagios. They do the waking."""
