"""Stations, their reservations and their observations, as a station list gives them."""
