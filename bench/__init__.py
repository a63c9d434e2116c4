"""The benchmarks of `make bench`. docs/reference/performance.md explains them."""
