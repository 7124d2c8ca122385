"""Where specs meet Pulumi: an Output in a spec is checked when it resolves."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import partial, reduce
from operator import getitem
from typing import Any, TypeVar

from pulumi import Output

from eks_components.errors import KeyPath, Problem
from eks_components.internals import block_on, under_mocks
from eks_components.spec import secrets
from eks_components.spec.derived import Derivable, given, unchecked_new
from eks_components.spec.error import SpecError
from eks_components.spec.frozen import frozen
from eks_components.spec.secret_settings import NOT_KEPT, Place, Setting, setting_at, with_leaves

S = TypeVar("S", bound=Derivable)
Section = tuple[type[Derivable], KeyPath]

_rechecking: ContextVar[bool] = ContextVar("rechecking", default=False)


def is_output(value: object) -> bool:
    return isinstance(value, Output)


def known_text(value: str | Output[str] | None) -> str:
    """A text setting, or nothing for an Output, which is judged again when it resolves."""
    return value if isinstance(value, str) else ""


def is_judging_made_up_values() -> bool:
    """Whether the Outputs that are being checked have resolved under Pulumi's `set_mocks`."""
    return _rechecking.get() and under_mocks()


def spec_error(problems: Iterable[Problem]) -> SpecError:
    """The error for these problems, with no secret in its text."""
    return SpecError(secrets.all_masked(problems))


def wait(value: object) -> Any:
    """Block until `value` resolves, as a synchronous invoke does. None if a preview cannot know it.

    For the few values that decide which resources exist, which must not be decided inside `apply`.
    """
    return block_on(Output.from_input(value).future())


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


def checked_when_resolved(root: S) -> S:
    """`root`, with each Output replaced by one that fails if its value would have been refused.

    Each is judged within its own section, and the last to resolve has the whole spec judged.
    They are never joined: an unknown one would make the rest unknown, and add dependencies.
    """
    data = given(root)
    waiting = {path for path, leaf in secrets.leaves(data) if is_output(leaf)}
    if not waiting or _rechecking.get():
        return root

    def resolved(path: KeyPath, section: Section, both: list[Any]) -> Any:
        (value, is_secret), (model, section_path) = both, section
        if is_secret:
            _take_secret(value, path, setting_at(type(root), path))
        reduce(getitem, path[:-1], data)[path[-1]] = value
        waiting.discard(path)
        if value is None:
            raise spec_error([Problem(path, "an Output resolved to no value. Check where it comes from.")])
        _recheck(model, reduce(getitem, section_path, data), section_path)
        if not waiting and section_path:
            _recheck(type(root), data, ())
        return value

    def checked(output: Output[Any], path: KeyPath, section: Section) -> Output[Any]:
        setting = setting_at(type(root), path)
        if setting and setting.keeps_secrets:
            secrets.current().settings.add(setting.name)
        return Output.all(output, output.is_secret()).apply(partial(resolved, path, section))

    made: S = _with_outputs(root, checked, (), (type(root), ()))
    return made


def _with_outputs(
    value: Any, new: Callable[[Output[Any], KeyPath, Section], Output[Any]], path: KeyPath, section: Section
) -> Any:
    """A copy with `new` of each Output, which is told its path and the nearest model around it."""
    if isinstance(value, Output):
        return new(value, path, section)
    if isinstance(value, Derivable):
        fields = _with_outputs(dict(value), new, path, (type(value), path))
        return unchecked_new(type(value), set(value.model_fields_set), **fields)
    if isinstance(value, dict) and value:
        return frozen({key: _with_outputs(item, new, (*path, key), section) for key, item in value.items()})
    if isinstance(value, list):
        return frozen([_with_outputs(item, new, (*path, i), section) for i, item in enumerate(value)])
    return value


def _take_secret(value: Any, path: KeyPath, setting: Setting | None) -> None:
    if not (setting and setting.keeps_secrets):
        fix = "If it may be shown, pass `pulumi.Output.unsecret(value)`, which replaces nothing."
        raise spec_error([Problem(path, f"{NOT_KEPT} {fix}")])
    secrets.current().add(value, setting.name)


def _recheck(model: type[Derivable], data: Any, path: KeyPath) -> None:
    token = _rechecking.set(True)
    try:
        model.model_validate(data)
    except SpecError as error:
        raise spec_error(Problem((*path, *p.path), p.message) for p in error.problems) from None
    finally:
        _rechecking.reset(token)
