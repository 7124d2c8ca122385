"""Settings that have mistakes, as the checks see them.

Pydantic runs no cross-field check once a field has failed, yet a user should get all mistakes at once. So
a field that fails gets a `Refused` in place of its value, and the checks run on that draft. A check
that reads such a field stops there, since what it would say of it would only be the same mistake again.
A draft with a mistake never reaches the caller.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from eks_components.errors import KeyPath, Problem


@dataclass(frozen=True)
class Refused:
    """In place of a field's value. It has no problems of its own if the mistake is reported elsewhere."""

    problems: tuple[Problem, ...] = ()


class Unreadable(Exception):
    """A field that was refused was read."""


def accepted(model: BaseModel) -> dict[str, Any]:
    """The values of the fields that were not refused."""
    return {name: value for name, value in model if not isinstance(value, Refused)}


def readable(problems: Iterable[Problem]) -> Iterator[Problem]:
    """What a check finds before it needs a field that was refused."""
    with suppress(Unreadable):
        yield from problems


def under(path: KeyPath, problems: Iterable[Problem]) -> Iterator[Problem]:
    return (Problem((*path, *problem.path), problem.message) for problem in problems)
