"""``udpmon doctor``: checks of the installation and of the host. They change nothing."""
