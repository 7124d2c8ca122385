"""Where specs meet Pulumi: Outputs are checked when they resolve, and errors print with no traceback."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from functools import cache, partial, reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel

from eks_components.errors import KeyPath, Problem, SpecError
from eks_components.spec import secrets
from eks_components.spec.secret_settings import NOT_KEPT, Place, Setting, setting_at, with_leaves

_rechecking: ContextVar[bool] = ContextVar("rechecking", default=False)


def is_output(value: object) -> bool:
    """Whether `value` is a Pulumi Output. Never imports Pulumi: refusing a file has to be quick."""
    output = getattr(sys.modules.get("pulumi"), "Output", None)
    return output is not None and isinstance(value, output)


def spec_error(problems: Iterable[Problem]) -> SpecError:
    """In a Pulumi program it is also a `RunError`, which the engine prints as a plain message."""
    run_error = getattr(sys.modules.get("pulumi"), "RunError", None)
    return (_also(run_error) if run_error else SpecError)(secrets.all_masked(problems))


@cache
def _also(base: type[Exception]) -> type[SpecError]:
    def reduce(error: SpecError) -> tuple[Any, ...]:  # Pickle cannot find this class by its name.
        return spec_error, (error.problems,), vars(error)

    members = {"__module__": SpecError.__module__, "__reduce__": reduce}
    return type(SpecError.__name__, (SpecError, base), members)


def wait(value: object) -> Any:
    """Block until `value` resolves, as a synchronous invoke does. None if a preview cannot know it.

    For the few values that decide which resources exist, which must not be decided inside `apply`.
    """
    from pulumi import Output
    from pulumi.runtime.sync_await import _sync_await

    return _sync_await(Output.from_input(value).future())


def opened(value: Any, setting: Setting) -> Any:
    """`value` with the text of each secret Output in its place, for a setting that is rendered as text.

    One that a preview cannot know gets a placeholder, and what is made from that is unknown too.
    """
    known, texts = secrets.current(), {}
    for path, leaf in secrets.leaves(value):
        if is_output(leaf) and wait(leaf.is_secret()):
            is_known = wait(leaf.is_known())
            texts[path] = wait(leaf) if is_known else setting.placeholder(str(len(known.texts)), Place())
            known.add(texts[path], setting.name, leaf)
    return with_leaves(value, texts) if texts else value


def is_mock_id(text: str) -> bool:
    """Whether an Output resolved to an id such as Pulumi's documented mocks give: `<name>_id`."""
    return _rechecking.get() and text.endswith(("_id", "-id"))


def check_when_resolved(root: BaseModel, as_input: Callable[[BaseModel], Any]) -> None:
    """Replace each Output in `root` by one that fails if its value would have been refused.

    Each is judged within its own section, and the last to resolve has the whole spec judged.
    They are never joined: an unknown one would make the rest unknown, and add dependencies.
    """
    if "pulumi" not in sys.modules or _rechecking.get():
        return
    found = list(_outputs(root, (), root, ()))
    data: Any = as_input(root) if found else None
    waiting = {path for path, *_ in found}

    def resolved(path: KeyPath, section: BaseModel, section_path: KeyPath, both: list[Any]) -> Any:
        value, is_secret = both
        if is_secret:
            _take_secret(value, path, setting_at(type(root), path))
        reduce(getitem, path[:-1], data)[path[-1]] = value
        waiting.discard(path)
        if value is None:
            raise spec_error([Problem(path, "an Output resolved to no value. Check where it comes from.")])
        _recheck(type(section), reduce(getitem, section_path, data), section_path)
        if not waiting and section is not root:
            _recheck(type(root), data, ())
        return value

    for path, holder, section, section_path in found:
        output, setting = holder[path[-1]], setting_at(type(root), path)
        if setting and setting.keeps_secrets:
            secrets.current().settings.add(setting.name)
        both = output.all(output, output.is_secret())
        holder[path[-1]] = both.apply(partial(resolved, path, section, section_path))


def _take_secret(value: Any, path: KeyPath, setting: Setting | None) -> None:
    if not (setting and setting.keeps_secrets):
        fix = "If it may be shown, pass `pulumi.Output.unsecret(value)`, which replaces nothing."
        raise spec_error([Problem(path, f"{NOT_KEPT} {fix}")])
    secrets.current().add(value, setting.name)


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
        raise spec_error(Problem((*path, *p.path), p.message) for p in error.problems) from None
    finally:
        _rechecking.reset(token)
