"""`make bench`: udpmon and its peers between two network namespaces. See docs/performance.md."""
