"""The errors with which AWS refuses a call."""

from moto.core.exceptions import ServiceException


class AwsError(Exception):
    """`retried` marks an error that the provider retries for minutes, in the hope that it will pass."""

    def __init__(self, code: str, message: str, *, retried: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retried = retried


MotoError = ServiceException
"""What moto's own models raise. It has a `code` and a `message` too."""
