"""Working with values that may be Outputs."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from pulumi import Output, Resource

from eks_components.components.core.secrecy import hidden
from eks_components.errors import Problem
from eks_components.render.transitions import UNSET
from eks_components.spec.outputs import spec_error
from eks_components.spec.outputs import wait as wait


def refuse(key: str, message: str) -> NoReturn:
    raise spec_error([Problem((key,), message)])


def refuse_all(place: str, problems: Iterable[Problem]) -> None:
    if found := [Problem((place, *problem.path), problem.message) for problem in problems]:
        raise spec_error(found)


def checked(value: object, check: Callable[[Any], object]) -> Output[Any]:
    """`value`, once `check` has not raised: now if it is plain, and when it resolves if it is not."""

    def passed(resolved: Any) -> Any:
        check(resolved)
        return resolved

    if isinstance(value, str):
        check(value)
    return Output.from_input(value).apply(passed)


def gated(value: object, *gates: object) -> Output[Any]:
    """`value`, once all of `gates` have resolved. A check in one of them fails whatever uses `value`."""
    return Output.all(value, *gates).apply(lambda values: values[0])


def after(value: object, resources: Iterable[Resource]) -> Output[Any]:
    """`value`, such that whatever uses it depends on `resources`. It stays known in a preview."""
    return gated(hidden(value), *(resource.urn for resource in resources))


def known(value: Output[Any]) -> Output[bool]:
    """Whether `value` is known. Unlike `value`, this is known in every preview."""
    return Output.from_input(value.is_known())


def if_known(value: object, otherwise: object = None) -> Output[Any]:
    """`value`, or `otherwise` in a preview that cannot know it."""
    output = Output.from_input(value)
    return known(output).apply(lambda is_known: output if is_known else otherwise)


def text(value: Any) -> Output[str]:
    """A setting as a guard stores it and shows it."""
    return Output.from_input(hidden(value)).apply(
        lambda v: UNSET if v is None else v if isinstance(v, str) else json.dumps(v, sort_keys=True)
    )
