"""The exit codes other than 0. A mistyped command line gets typer's own 2."""

FINDING = 1
BAD_INPUT = 2
