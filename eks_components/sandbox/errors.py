"""The sandbox's own failures."""


class SandboxError(Exception):
    """The sandbox cannot be set up or has broken. The message says what to do."""
