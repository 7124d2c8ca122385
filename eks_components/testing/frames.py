"""Tracebacks that show the program, and not the machinery that ran it."""

import sysconfig
import traceback
from pathlib import Path
from types import FrameType, TracebackType
from typing import Any
from urllib.parse import unquote

from eks_components.errors import InputError

_MACHINERY = ("asyncio", "concurrent", "contextlib", "importlib", "runpy", "threading", "pulumi")
_RUNNERS = ("eks_components.testing", "eks_components.internals", "eks_components.policy")
# A refusal says all there is to say. Where in the library it was raised is of no use.
_REFUSERS = ("eks_components", "pydantic")
_NOT_OWN = tuple(
    f"{Path(folder).as_uri()}/"
    for folder in (str(Path(__file__).parents[1]), *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))
)


def without_machinery(error: BaseException) -> BaseException:
    """The same error. It and those behind it keep only the frames that a reader can act on."""
    waiting, seen = [error], set()
    while waiting:
        if id(each := waiting.pop()) in seen:
            continue
        seen.add(id(each))
        hidden = (*_MACHINERY, *(_REFUSERS if isinstance(each, InputError) else _RUNNERS))
        each.__traceback__ = _only_outside(each.__traceback__, hidden)
        waiting += filter(None, (each.__cause__, each.__context__))
    return error


def _only_outside(first: TracebackType | None, packages: tuple[str, ...]) -> TracebackType | None:
    entries = []
    while first:
        entries.append(first)
        first = first.tb_next
    kept = None
    for entry in reversed(entries):
        if not _is_in(entry.tb_frame, packages):
            kept = TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _is_in(frame: FrameType, packages: tuple[str, ...]) -> bool:
    module = f"{frame.f_globals.get('__name__')}."
    return module.startswith(tuple(f"{package}." for package in packages))


def as_text(error: BaseException) -> str:
    """As Python prints it, for a command that ran the user's code."""
    error.__traceback__ = _only_outside(error.__traceback__, ("eks_components.cli",))
    return "".join(traceback.format_exception(without_machinery(error))).rstrip()


def own_line(stack_trace: Any) -> tuple[str, int] | None:
    """The innermost of the SDK's frames that is neither in an installed package nor in Python."""
    for place in (frame.pc for frame in stack_trace.frames):
        if place.uri.endswith(".py") and not place.uri.startswith(_NOT_OWN):
            return unquote(place.uri.removeprefix("file://")), place.line
    return None
