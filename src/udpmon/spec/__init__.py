"""What a user may ask for: the spec, its units, modes and time windows."""
