"""Frozen copies of the untyped core, for `send` and `recv` alone."""
