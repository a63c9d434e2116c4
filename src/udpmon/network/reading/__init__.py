"""From the bytes of a station list, YAML or CSV, to checked values."""
