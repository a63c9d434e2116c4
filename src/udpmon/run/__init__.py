"""Carries a run out: the supervisor of the engines, and the control connection."""
