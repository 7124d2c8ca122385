"""Checks of values that are Pulumi Outputs, made when they resolve."""

import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial, reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel

from eks_components.errors import KeyPath, Problem, SpecError

_rechecking: ContextVar[bool] = ContextVar("rechecking", default=False)


def is_output(value: object) -> bool:
    """Whether `value` is a Pulumi Output. Never imports Pulumi: refusing a file has to be quick."""
    output = getattr(sys.modules.get("pulumi"), "Output", None)
    return output is not None and isinstance(value, output)


def check_when_resolved(root: BaseModel, as_input: Callable[[BaseModel], Any]) -> None:
    """Replace each Output in `root` by one that fails if its value would have been refused.

    Each is judged within its own section, and the last to resolve has the whole spec judged.
    They are never joined: an unknown one would make the rest unknown, and add dependencies.
    """
    if "pulumi" not in sys.modules or _rechecking.get():
        return
    found = list(_outputs(root, (), root, ()))
    data = as_input(root) if found else None
    waiting = {path for path, *_ in found}

    def resolved(path: KeyPath, section: BaseModel, section_path: KeyPath, value: Any) -> Any:
        reduce(getitem, path[:-1], data)[path[-1]] = value
        waiting.discard(path)
        if value is None:
            raise SpecError([Problem(path, "an Output resolved to no value. Check where it comes from.")])
        _recheck(type(section), reduce(getitem, section_path, data), section_path)
        if not waiting and section is not root:
            _recheck(type(root), data, ())
        return value

    for path, holder, section, section_path in found:
        holder[path[-1]] = holder[path[-1]].apply(partial(resolved, path, section, section_path))


def _outputs(
    value: Any, path: KeyPath, section: BaseModel, section_path: KeyPath
) -> Iterator[tuple[KeyPath, Any, BaseModel, KeyPath]]:
    """For each Output: its path, the container that holds it, and the nearest model with its path."""
    if isinstance(value, BaseModel):
        value, section, section_path = vars(value), value, path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if is_output(item):
                yield (*path, key), value, section, section_path
            else:
                yield from _outputs(item, (*path, key), section, section_path)


def _recheck(model: type[BaseModel], data: Any, path: KeyPath) -> None:
    token = _rechecking.set(True)
    try:
        model.model_validate(data)
    except SpecError as error:
        raise SpecError(Problem((*path, *p.path), p.message) for p in error.problems) from None
    finally:
        _rechecking.reset(token)
