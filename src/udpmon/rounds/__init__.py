"""A mesh with no perfSONAR: one round of its tests, and the files that repeat it."""
