"""The files that `udpmon mesh` writes for pSConfig and for each node."""
