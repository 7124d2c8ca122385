"""Pydantic reads a validator's signature anew for each field that has it, some 500 times in every start."""

from collections.abc import Callable
from inspect import Signature, signature
from types import CodeType
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])

_BY_CODE: dict[CodeType, Signature] = {}


def signed(validator: F) -> F:
    """Work the signature out once, and leave it where `inspect` looks first."""
    code = validator.__code__
    if code not in _BY_CODE:
        _BY_CODE[code] = signature(validator)
    vars(validator)["__signature__"] = _BY_CODE[code]
    return validator
