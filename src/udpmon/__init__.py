"""Paced UDP measurements for VLBI links.

The stable interface is the ``udpmon`` command, the pScheduler plugins and their JSON
formats. Every module below this package is internal and may change in any release.
"""

__version__ = "1.1.0"
__all__ = ["__version__"]
