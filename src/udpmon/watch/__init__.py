"""`udpmon watch`: follows the real streams of an observation, and keeps each station's account."""
