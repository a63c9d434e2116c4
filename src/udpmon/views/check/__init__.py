"""Judging the latest run of a series, for MaDDash, Nagios and the web site."""
