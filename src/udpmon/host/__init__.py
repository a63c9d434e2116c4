"""What this host can tell about itself: routes, interfaces, counters and CPUs."""
