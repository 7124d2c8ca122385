"""The error of a spec with mistakes."""

from collections.abc import Iterable
from typing import Any

from pulumi import RunError

from eks_components.errors import InputError, Problem


class SpecError(InputError, RunError):
    """All the mistakes of one spec, one a line. As a `RunError`, Pulumi prints it with no traceback."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.problems,), vars(self)
