"""What a host agrees to: the site policy and the hold."""
