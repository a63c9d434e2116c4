"""The pages. Each module has a Flask blueprint named ``pages``."""
