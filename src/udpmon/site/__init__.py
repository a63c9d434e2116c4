"""The web site: the archive as a grid, histories and reports, and forms that start a test."""
