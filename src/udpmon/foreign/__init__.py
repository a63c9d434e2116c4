"""One end alone, facing a recorder, a sampler or the original UDPmon."""
