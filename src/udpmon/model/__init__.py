"""The typed values that pass between the packages: specs, plans, observations and results."""
