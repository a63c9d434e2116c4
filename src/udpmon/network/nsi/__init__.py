"""Circuits from a provider that speaks the NSI Connection Service, version 2 (OGF GFD.237)."""
