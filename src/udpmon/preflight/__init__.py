"""Go or no-go for a whole experiment: on paper, each station alone, and then all together."""
