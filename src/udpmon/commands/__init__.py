"""One module for each subcommand of ``udpmon``."""
