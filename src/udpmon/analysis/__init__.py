"""From observations to figures, to whose loss it was, and to findings."""
