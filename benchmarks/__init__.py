"""Each speed goal as a ratio measured in one run. docs/performance.md gives the method."""
