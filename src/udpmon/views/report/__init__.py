"""Runs as plots, and as one HTML file. The web site shows the same article for each run."""
