"""pScheduler's protocol, adapted to the library."""
