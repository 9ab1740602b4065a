"""The benchmarks. Each part is a function that measures, and returns `Figure`s."""
