"""The measurements, one to a module. Each holds its keys, demand, steps and analysis."""
