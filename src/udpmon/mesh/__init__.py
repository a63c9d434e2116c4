"""A station list, and the pSConfig, dashboard and host files that follow from it."""
