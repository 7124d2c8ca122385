"""The sandbox's own failures."""

from eks_components.errors import InputError


class SandboxError(Exception):
    """A part of the sandbox has broken, or a command in it has failed."""


class SetupError(SandboxError, InputError):
    """The sandbox cannot be set up on this machine. The message says what to do."""
