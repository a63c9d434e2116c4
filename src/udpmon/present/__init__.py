"""A result in words and tables, for people. Nothing here is slow to import."""
