"""Booking circuits, and accepting them: does a circuit come up on time and carry its rate?"""
