"""Since when a path has failed and what changed, from an archive alone.

`inquiry` reads the archive. The other modules do no I/O, and conclude with findings.
"""
