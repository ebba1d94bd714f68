"""Speed and memory: `python -m benchmarks`. docs/performance.md has the method and the figures."""
