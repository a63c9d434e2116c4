"""What every other package needs: errors, JSON, units, times and host names."""
